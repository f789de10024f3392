#include "mpi-shim/markers/memory.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "mpi-shim/affordable.h"
#include "mpi-shim/backend.h"
#include "mpi-shim/connect.h"
#include "mpi-shim/errno_guard.h"

/* Address space only: it stays inaccessible until it is used, in case of mlockall(). */
#define LARGEST_MEMORY ((size_t)256 << 20)
#define SMALLEST_MEMORY ((size_t)64 << 10)

struct pts_markers_memory pts_markers_memory = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void follow_switch(void)
{
	struct pts_markers_header *header = PTS_ACQUIRE(pts_markers_memory.header);

	if (header)
		pts_marker_hold(header, PTS_HOLD_PCONTROL,
				PTS_ACQUIRE(pts_markers_memory.is_switched_off),
				pts_markers_stamp());
}

void pts_shim_switch_markers(bool is_on)
{
	__atomic_store_n(&pts_markers_memory.is_switched_off, !is_on, __ATOMIC_SEQ_CST);
	follow_switch();
}

static struct pts_markers_header *map(int fd, size_t size)
{
	if (fd < 0 || size < SMALLEST_MEMORY || ftruncate(fd, (off_t)size) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		return NULL;
	struct pts_markers_header *header = mmap(NULL, size, PROT_NONE, MAP_SHARED, fd, 0);

	if (header == MAP_FAILED)
		return NULL;
	if (mprotect(header, sizeof(*header), PROT_READ | PROT_WRITE)) {
		munmap(header, size);
		return NULL;
	}
	madvise(header, size, MADV_DONTDUMP);
	header->magic = PTS_MARKERS_MAGIC;
	header->used = sizeof(*header);
	return header;
}

static bool hand_over(struct pts_markers_memory *memory)
{
	size_t size = pts_affordable_size(LARGEST_MEMORY);
	PTS_AUTO(fd) int fd = memfd_create("ptsample-markers", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct pts_markers_header *header = map(fd, size);
	struct pts_welcome welcome;

	if (!header) {
		pts_connect_note("Regions and user counters are not recorded: a process could not "
				 "get shared memory; raise ulimit -f, -v or -n.");
		return false;
	}
	if (!pts_connect_markers(fd, &welcome)) {
		munmap(header, size);
		return false;
	}
	memory->use_cycle_counter = welcome.use_cycle_counter;
	memory->size = size;
	memory->used = sizeof(*header);
	__atomic_store_n(&memory->header, header, __ATOMIC_SEQ_CST);
	follow_switch();
	return true;
}

bool pts_markers_connect(void)
{
	PTS_KEEP_ERRNO;
	struct pts_markers_memory *memory = &pts_markers_memory;
	int cancels;

	/* A thread that was cancelled while it waits for the agent would keep the lock. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancels);
	if (!memory->header && !memory->is_silent && !hand_over(memory))
		PTS_STORE(memory->is_silent, true);
	pthread_setcancelstate(cancels, NULL);
	return memory->header;
}

void *pts_markers_add_block(enum pts_marker_block_kind kind, size_t size)
{
	PTS_KEEP_ERRNO;
	struct pts_markers_memory *memory = &pts_markers_memory;

	size = (size + PTS_CACHE_LINE - 1) / PTS_CACHE_LINE * PTS_CACHE_LINE;
	if (size > memory->size - memory->used ||
	    mprotect(memory->header, memory->used + size, PROT_READ | PROT_WRITE)) {
		pts_markers_complain(PTS_TROUBLE_MEMORY, PTS_MARKER_NO_NAME);
		PTS_STORE(memory->is_silent, true);
		return NULL;
	}
	struct pts_block *block = (void *)((char *)memory->header + memory->used);

	*block = (struct pts_block){ kind, size };
	memory->used += size;
	return block;
}

void pts_markers_publish(void)
{
	PTS_PUBLISH(pts_markers_memory.header->used, pts_markers_memory.used);
}

void pts_markers_forget_memory(void)
{
	PTS_KEEP_ERRNO;

	if (pts_markers_memory.header)
		munmap(pts_markers_memory.header, pts_markers_memory.size);
	pts_markers_memory = (struct pts_markers_memory){ .lock = PTHREAD_MUTEX_INITIALIZER };
}

void pts_markers_disown_memory(void)
{
	PTS_KEEP_ERRNO;

	if (pts_markers_memory.header)
		(void)mmap(pts_markers_memory.header, pts_markers_memory.size,
			   PROT_READ | PROT_WRITE,
			   MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	pts_markers_memory.is_silent = true;
	pts_markers_memory.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
