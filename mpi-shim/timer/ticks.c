#include "mpi-shim/timer/ticks.h"

#include <dirent.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "mpi-shim/backend.h"
#include "mpi-shim/errno_guard.h"
#include "mpi-shim/link.h"
#include "mpi-shim/shared.h"
#include "mpi-shim/timer/capture.h"

#define RATE_KEY ",rate_hz=" /* In PTS_ENV_OPTIONS. */
#define MOST_TIMERS 4096
#define TICK_BIT (UINT64_C(1) << (PTS_TICK_SIGNAL - 1))
/* The program's own handlers may ask for this stack too. Only the pages in use cost memory. */
#define SIGNAL_STACK_BYTES ((size_t)1 << 20)
#define GUARD_BYTES 4096
#define HANDLER_BYTES 1024
#define SIGNAL_FRAME_BYTES 3584 /* With AVX-512, for kernels that do not tell. */
#define AUXV_SIGNAL_FRAME 51	/* AT_MINSIGSTKSZ */

bool pts_ticks_on;
struct sigaction pts_ticks_shown_action;
__thread bool pts_ticks_shown_blocked __attribute__((tls_model("initial-exec")));

static __thread struct {
	int *timer;	   /* Its place in timers. */
	int64_t period_ns; /* Of its timer; 0 for the first. */
	char *signal_stack;
} self __attribute__((tls_model("initial-exec")));

static int timers[MOST_TIMERS]; /* The kernel's ids plus 1; 0 marks a free place. */
static int64_t period_ns;
static char job[64];
static bool tried;
static pthread_key_t end_of_thread;

/* The C library's own, past our wrapper and any sanitizer's. */
int libc_sigaction(int number, const struct sigaction *action,
		   struct sigaction *old) __asm__("__sigaction");

/* Returns whether the signal was blocked. */
static bool change_mask(int how)
{
	uint64_t mask = TICK_BIT, old = 0;

	syscall(SYS_rt_sigprocmask, how, &mask, &old, sizeof(mask));
	return old & TICK_BIT;
}

static void delete_timer(int *place)
{
	int id = place ? __atomic_exchange_n(place, 0, __ATOMIC_RELAXED) : 0;

	if (id)
		syscall(SYS_timer_delete, id - 1);
}

static int *keep_timer(int id)
{
	for (int *place = timers; place < timers + MOST_TIMERS; place++) {
		int unused = 0;

		if (!PTS_LOAD(*place) &&
		    __atomic_compare_exchange_n(place, &unused, id + 1, false, __ATOMIC_SEQ_CST,
						__ATOMIC_RELAXED))
			return place;
	}
	syscall(SYS_timer_delete, id);
	return NULL;
}

static void set_period(int id, int64_t ns)
{
	const struct timespec period = { ns / PTS_NS_PER_S, ns % PTS_NS_PER_S };

	syscall(SYS_timer_settime, id, 0, &(struct itimerspec){ period, period }, NULL);
}

/* The signal comes as the thread returns from the kernel, so it interrupts no system call. */
static int *add_timer(pid_t tid)
{
	const clockid_t cpu_clock =
		(clockid_t)(~(unsigned)tid << 3 | 6); /* The kernel's encoding. */
	struct sigevent event = { .sigev_value.sival_ptr = timers,
				  .sigev_signo = PTS_TICK_SIGNAL,
				  .sigev_notify = SIGEV_THREAD_ID,
				  ._sigev_un._tid = tid };
	int id;

	if (syscall(SYS_timer_create, cpu_clock, &event, &id))
		return NULL;
	int *place = keep_timer(id);

	if (!__atomic_load_n(&pts_ticks_on, __ATOMIC_SEQ_CST))
		delete_timer(PTS_MOVE(place)); /* Another thread has just stopped all the others. */
	if (place)
		set_period(id, period_ns);
	return place;
}

void pts_ticks_stop_thread(void)
{
	if (self.timer && pts_capture_is_open())
		delete_timer(PTS_MOVE(self.timer));
}

static void take_tick(const siginfo_t *info, const ucontext_t *context)
{
	int64_t had = self.period_ns ?: period_ns, wanted = pts_capture_period_ns();

	if (!pts_capture_is_paused())
		pts_capture_sample(context, (info->si_overrun + 1LL) * had);
	if (wanted <= 0 || wanted == had || !PTS_LOAD(pts_ticks_on))
		return;
	self.period_ns = wanted;
	set_period(info->si_timerid, wanted);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	PTS_KEEP_ERRNO;

	if (info->si_code == SI_TIMER && info->si_value.sival_ptr == timers) {
		take_tick(info, context);
	} else if (pts_ticks_shown_blocked) {
		/* Somebody else's, which the program means to collect: block it after all. */
		pts_ticks_stop_thread();
		sigaddset(&((ucontext_t *)context)->uc_sigmask, number);
		syscall(SYS_kill, syscall(SYS_getpid), number);
	}
}

/* A local array stays the signal stack after its function returns, when it holds other frames. */
bool pts_ticks_fit_stack(const stack_t *stack)
{
	size_t least = (getauxval(AUXV_SIGNAL_FRAME) ?: SIGNAL_FRAME_BYTES) + HANDLER_BYTES;

	return stack->ss_flags & SS_DISABLE ||
	       (stack->ss_size >= least && !pts_capture_is_in_a_frame(stack->ss_sp));
}

/* A thread's own stack may have no room for a signal's frame. False if no stack is safe. */
static bool provide_signal_stack(void)
{
	stack_t stack;

	if (syscall(SYS_sigaltstack, NULL, &stack))
		return false;
	if (!(stack.ss_flags & SS_DISABLE) || self.signal_stack)
		return pts_ticks_fit_stack(&stack);
	char *memory = mmap(NULL, SIGNAL_STACK_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

	if (memory == MAP_FAILED)
		return false;
	self.signal_stack = memory;
	mprotect(memory, GUARD_BYTES, PROT_NONE);
	stack = (stack_t){ memory + GUARD_BYTES, 0, SIGNAL_STACK_BYTES - GUARD_BYTES };
	return !syscall(SYS_sigaltstack, &stack, NULL);
}

static void release_signal_stack(void)
{
	stack_t stack;

	if (!self.signal_stack || syscall(SYS_sigaltstack, NULL, &stack))
		return;
	if (stack.ss_sp != self.signal_stack + GUARD_BYTES ||
	    !syscall(SYS_sigaltstack, &(stack_t){ .ss_flags = SS_DISABLE }, NULL))
		munmap(PTS_MOVE(self.signal_stack), SIGNAL_STACK_BYTES);
}

__attribute__((destructor)) static void log_end(void)
{
	PTS_KEEP_ERRNO;

	if (!self.timer || !pts_capture_is_open())
		return;
	pts_ticks_stop_thread();
	pts_capture_end_of_thread();
}

static void end_thread(void *unused)
{
	(void)unused;
	log_end();
	release_signal_stack();
}

void pts_ticks_start_thread(void)
{
	PTS_KEEP_ERRNO;

	if (!PTS_LOAD(pts_ticks_on) || !pts_capture_is_open())
		return;
	pts_ticks_shown_blocked |= change_mask(SIG_UNBLOCK);
	pthread_setspecific(end_of_thread, &self);
	self.period_ns = 0;
	if (provide_signal_stack())
		self.timer = add_timer((pid_t)syscall(SYS_gettid));
}

void pts_ticks_stop(void)
{
	PTS_KEEP_ERRNO;

	/* The child of vfork() shares our memory, but has no timers, and handlers of its own. */
	if (pts_capture_is_open()) {
		__atomic_store_n(&pts_ticks_on, false, __ATOMIC_SEQ_CST);
		for (size_t i = 0; i < MOST_TIMERS; i++)
			delete_timer(&timers[i]);
	}
	/* Ignoring a signal discards the ticks that are pending. */
	libc_sigaction(PTS_TICK_SIGNAL, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
	libc_sigaction(PTS_TICK_SIGNAL, &pts_ticks_shown_action, NULL);
	if (pts_ticks_shown_blocked)
		change_mask(SIG_BLOCK);
}

static void restart_in_child(void)
{
	PTS_KEEP_ERRNO;

	if (!pts_ticks_on)
		return;
	memset(timers, 0, sizeof(timers));
	self.timer = NULL;
	if (pts_capture_open(job)) {
		pts_ticks_start_thread();
	} else {
		pts_ticks_on = false;
		pts_ticks_stop();
	}
}

static bool start(void)
{
	const char *name = getenv(PTS_ENV_JOB), *options = getenv(PTS_ENV_OPTIONS);
	struct sigaction ours = { .sa_sigaction = on_signal,
				  .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };
	const char *rate = strstr(options ?: "", RATE_KEY);
	long rate_hz = rate ? strtol(rate + strlen(RATE_KEY), NULL, 10) : 0;

	if (!name || rate_hz < 1 || pts_capture_is_open() || !pts_capture_open(name))
		return false;
	libc_sigaction(PTS_TICK_SIGNAL, NULL, &pts_ticks_shown_action);
	if (pts_ticks_is_handler(pts_ticks_shown_action.sa_handler) ||
	    pthread_key_create(&end_of_thread, end_thread) ||
	    pthread_atfork(NULL, NULL, restart_in_child))
		return false;
	snprintf(job, sizeof(job), "%s", name);
	period_ns = PTS_NS_PER_S / rate_hz;
	sigfillset(&ours.sa_mask);
	libc_sigaction(PTS_TICK_SIGNAL, &ours, NULL);
	PTS_PUBLISH(pts_ticks_on, true);
	pts_ticks_start_thread();
	return true;
}

void pts_ticks_start_once(void)
{
	PTS_KEEP_ERRNO;

	if (!PTS_LOAD(tried) && !__atomic_exchange_n(&tried, true, __ATOMIC_RELAXED))
		start();
}

/* A tick that waited behind a mask could reach the program through sigwait(). */
static bool accepts_ticks(pid_t tid)
{
	char text[256];
	uint64_t blocked = TICK_BIT;

	snprintf(text, sizeof(text), "/proc/self/task/%d/status", tid);
	PTS_AUTO(file) FILE *status = fopen(text, "re");

	while (status && fgets(text, sizeof(text), status))
		if (sscanf(text, "SigBlk: %" SCNx64, &blocked) == 1)
			break;
	return !(blocked & TICK_BIT);
}

void pts_shim_agent_joined(void)
{
	PTS_KEEP_ERRNO;
	DIR *tasks = start() ? opendir("/proc/self/task") : NULL;

	for (struct dirent *entry; tasks && (entry = readdir(tasks));) {
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (tid && tid != syscall(SYS_gettid) && accepts_ticks(tid))
			add_timer(tid);
	}
	if (tasks)
		closedir(tasks);
}

/* A library that made a thread before our constructors ran may have found no agent yet. */
__attribute__((constructor)) static void start_with_the_program(void)
{
	if (PTS_LOAD(tried))
		pts_shim_agent_joined();
	else
		pts_ticks_start_once();
}
