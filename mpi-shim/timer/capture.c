#include "mpi-shim/timer/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/message.h"
#include "mpi-shim/affordable.h"
#include "mpi-shim/backend.h"
#include "mpi-shim/shared.h"
#include "mpi-shim/timer/shared.h"

#define PAGE ((uintptr_t)PTS_TIMER_PAGE)
#define RED_ZONE 128
#define TOP_MARGIN 64 /* Covers the slots that the outermost frame's rule reads. */
/* The kernel's tick allows 25 to 100 samples a thread between two drains. */
#define LEAST_CELLS 256
#define CELLS_PER_CPU 64

/* In DWARF's order. */
static const uint8_t context_registers[PTS_REG_COUNT] = {
	REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
	REG_R9,	 REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
};

static struct pts_timer_memory *memory;
static size_t cell_count, accessible_cells;
static pid_t owner;
static uintptr_t first_stack_top;

static size_t wanted_size(void)
{
	size_t cells = LEAST_CELLS + CELLS_PER_CPU * (size_t)sysconf(_SC_NPROCESSORS_ONLN);

	if (cells > PTS_TIMER_MOST_CELLS)
		cells = PTS_TIMER_MOST_CELLS;
	return pts_affordable_size(sizeof(*memory) + cells * sizeof(struct pts_timer_cell));
}

/* The rest stays inaccessible, or a program that calls mlockall() would make all of it resident. */
static bool allow_access(size_t cells)
{
	if (mprotect(memory, sizeof(*memory) + cells * sizeof(*memory->cells),
		     PROT_READ | PROT_WRITE))
		return false;
	PTS_PUBLISH(accessible_cells, cells);
	return true;
}

/* Never waits for the agent, and keeps no descriptor that the program could stumble on. */
bool pts_capture_open(const char *job)
{
	const uint64_t hello = PTS_TIMER_MAGIC;
	struct sockaddr_un address;
	struct ucred agent;
	socklen_t length = pts_timer_address(job, &address);
	PTS_AUTO(fd) int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	owner = 0;
	if (link < 0 || connect(link, (struct sockaddr *)&address, length) ||
	    !pts_link_peer(link, &agent))
		return false;
	size_t size = wanted_size();
	PTS_AUTO(fd) int fd = memfd_create("ptsample-timer", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	cell_count = pts_timer_cell_count(size);
	if (fd < 0 || !cell_count || ftruncate(fd, (off_t)size) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		return false;
	memory = mmap(NULL, size, PROT_NONE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return false;
	madvise(memory, size, MADV_DONTDUMP);
	madvise(memory, size, MADV_DONTFORK);
	if (!allow_access(0) || pts_message_send(link, &hello, sizeof(hello), fd)) {
		munmap(memory, size);
		return false;
	}
	first_stack_top = getauxval(AT_RANDOM); /* The kernel puts it above the first frame. */
	owner = getpid();
	return true;
}

bool pts_capture_is_open(void)
{
	return owner && owner == getpid();
}

/* The kernel reads the set before it rejects the request, so this faults there or does nothing. */
static bool is_readable(uintptr_t page)
{
	return syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) && errno == EINVAL;
}

/* Stops at the first page that cannot be read: nobody knows where a fibre's stack ends. */
static size_t copy_safely(uint8_t *to, uintptr_t from, size_t size)
{
	const struct iovec local = { to, size }, remote = { (void *)from, size };
	long copied = syscall(SYS_process_vm_readv, owner, &local, 1, &remote, 1, 0);
	uintptr_t end = from & ~(PAGE - 1);

	if (copied >= 0 || errno == EFAULT)
		return copied > 0 ? copied : 0;
	/* Containers may forbid that call. Not memcpy(), which a sanitizer would check. */
	while (end < from + size && is_readable(end))
		end += PAGE;
	for (copied = 0; from + copied < end && (size_t)copied < size; copied += sizeof(uint64_t))
		*(uint64_t *)(to + copied) = *(const volatile uint64_t *)(from + copied);
	return copied;
}

static size_t add_piece(struct pts_timer_cell *cell, uint32_t *count, size_t used, uintptr_t from,
			size_t size)
{
	size = copy_safely(cell->bytes + used, from, size);
	if (size)
		cell->sample.pieces[(*count)++] = (struct pts_timer_piece){ from, size };
	return size;
}

/* glibc puts a thread's control block above its stack. All ones if the top is not known. */
static uintptr_t stack_top(uintptr_t sp, pid_t tid)
{
	uintptr_t top = tid == owner ? 0 : (uintptr_t)pthread_self();

	if (top < sp)
		top = first_stack_top;
	return top >= sp ? (top + TOP_MARGIN) & ~(uintptr_t)7 : UINTPTR_MAX;
}

bool pts_capture_is_in_a_frame(const void *address)
{
	uintptr_t sp = (uintptr_t)__builtin_frame_address(0);

	return (uintptr_t)address >= sp &&
	       (uintptr_t)address < stack_top(sp, (pid_t)syscall(SYS_gettid));
}

static uint32_t copy_stack(struct pts_timer_cell *cell, uintptr_t sp, pid_t tid)
{
	const struct pts_timer_wish *wish = &memory->wishes[tid % PTS_TIMER_WISHES];
	uintptr_t low = (sp - RED_ZONE) & ~(uintptr_t)7, top = stack_top(sp, tid);
	uintptr_t near_end = (low & ~(PAGE - 1)) + (uintptr_t)PTS_TIMER_NEAR_BYTES;
	uint32_t count = 0;
	size_t used = add_piece(cell, &count, 0, low, (top < near_end ? top : near_end) - low);

	if (!used) /* The red zone may lie in a page that is not there yet. */
		used = add_piece(cell, &count, 0, sp & ~(uintptr_t)7, PAGE);
	if (top <= near_end || PTS_LOAD(wish->tid) != (uint64_t)tid)
		return count;
	for (size_t i = 0; i < PTS_TIMER_WANTED_PAGES && count <= PTS_TIMER_FAR_PAGES; i++) {
		uintptr_t page = PTS_LOAD(wish->pages[i]);

		if (page >= near_end && used + PAGE <= sizeof(cell->bytes))
			used += add_piece(cell, &count, used, page, PAGE);
	}
	return count;
}

static struct pts_timer_cell *claim_cell(void)
{
	for (size_t i = 0; i < cell_count; i++) {
		uint8_t unused = PTS_TIMER_FREE;

		if (i >= PTS_ACQUIRE(accessible_cells) && !allow_access(i + 1))
			return NULL;
		/* Acquire: the agent is done with what the cell held. */
		if (PTS_LOAD(memory->phases[i]) == unused &&
		    __atomic_compare_exchange_n(&memory->phases[i], &unused, PTS_TIMER_FILLING,
						false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return &memory->cells[i];
	}
	return NULL;
}

static int64_t kernel_clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	syscall(SYS_clock_gettime, clock, &now);
	return now.tv_sec * PTS_NS_PER_S + now.tv_nsec;
}

/* Bare system calls: a sanitizer or a tool may wrap the usual ones, and be what the tick stopped.
 */
static pid_t describe_thread(struct pts_timer_sample *sample, int64_t weight_ns)
{
	const uint64_t *state = pts_shim_tls.state;
	pid_t tid = (pid_t)syscall(SYS_gettid);
	struct rusage usage = { 0 };

	syscall(SYS_prctl, PR_GET_NAME, sample->name);
	syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
	/* Reading the CPU clock may cost the thread its turn, so the wall clock is read first. */
	sample->time = kernel_clock_ns(CLOCK_MONOTONIC);
	sample->cpu_clock_ns = kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	sample->weight_ns = weight_ns;
	sample->sleeps = usage.ru_nvcsw;
	sample->tid = tid;
	syscall(SYS_getcpu, &sample->cpu, NULL, NULL);
	sample->state = state ? (uint32_t)PTS_LOAD(*state) : 0;
	sample->piece_count = 0;
	sample->cost_ns = 0;
	return tid;
}

static void publish(const struct pts_timer_cell *cell)
{
	PTS_PUBLISH(memory->phases[cell - memory->cells], PTS_TIMER_FULL);
}

void pts_capture_sample(const ucontext_t *context, long long weight_ns)
{
	const greg_t *registers = context->uc_mcontext.gregs;
	int64_t start = kernel_clock_ns(CLOCK_MONOTONIC);
	struct pts_timer_cell *cell = claim_cell();

	if (!cell) {
		__atomic_fetch_add(&memory->lost, 1, __ATOMIC_RELAXED);
		return;
	}
	pid_t tid = describe_thread(&cell->sample, weight_ns);

	for (size_t i = 0; i < PTS_REG_COUNT; i++)
		cell->sample.registers.value[i] = registers[context_registers[i]];
	cell->sample.piece_count = copy_stack(cell, registers[REG_RSP], tid);
	cell->sample.cost_ns = kernel_clock_ns(CLOCK_MONOTONIC) - start;
	publish(cell);
}

int64_t pts_capture_period_ns(void)
{
	return PTS_LOAD(memory->period_ns);
}

bool pts_capture_is_paused(void)
{
	return PTS_LOAD(memory->paused);
}

void pts_capture_end_of_thread(void)
{
	struct pts_timer_cell *cell = claim_cell();

	if (!cell)
		return;
	describe_thread(&cell->sample, 0);
	publish(cell);
}
