#include "mpi-shim/core/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "mpi-shim/affordable.h"
#include "mpi-shim/backend.h"
#include "mpi-shim/errno_guard.h"

/* Address space only: pages are touched as they are used. */
#define LARGEST_MEMORY ((size_t)256 << 20)
#define SMALLEST_MEMORY ((size_t)64 << 10)

#define UNSTARTED                                                                                  \
	{                                                                                          \
		.trace_mode = PTS_TRACE_OFF, .shut_in = PTS_NO_WINDOW,                             \
		.lock = PTHREAD_MUTEX_INITIALIZER                                                  \
	}

struct pts_process pts_process = UNSTARTED;

/* The child of a rank is no rank. One forked before MPI_Init may become one, and starts afresh. */
static void leave_parents_recording(void)
{
	PTS_KEEP_ERRNO;
	bool silent = pts_process.connected || pts_process.silent;

	pts_descriptor_close(&pts_process.link);
	pts_descriptor_close(&pts_process.memory);
	/* A fork from a callback returns into a wrapper, whose writes must not reach the parent. */
	if (pts_process.header)
		(void)mmap(pts_process.header, pts_process.size, PROT_READ | PROT_WRITE,
			   MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	pts_shim_tls.state = NULL;
	pts_shim_tls.thread = NULL;
	pts_process = (struct pts_process)UNSTARTED;
	pts_process.silent = silent;
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, leave_parents_recording);
}

/* The rest stays inaccessible, or a program that calls mlockall() would make all of it resident. */
static bool allow_access(void *memory, size_t size)
{
	PTS_KEEP_ERRNO;

	return !mprotect(memory, size, PROT_READ | PROT_WRITE);
}

bool pts_process_map_memory(void)
{
	if (pts_process.header)
		return true;
	size_t size = pts_affordable_size(LARGEST_MEMORY);
	if (size < SMALLEST_MEMORY)
		return false;
	PTS_AUTO(fd) int fd = memfd_create("ptsample", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0 || ftruncate(fd, (off_t)size) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		return false;
	struct pts_shared_header *header = mmap(NULL, size, PROT_NONE, MAP_SHARED, fd, 0);
	if (header == MAP_FAILED)
		return false;
	if (!allow_access(header, sizeof(*header))) {
		munmap(header, size);
		return false;
	}
	madvise(header, size, MADV_DONTDUMP);
	header->magic = PTS_SHARED_MAGIC;
	header->switches_address = (uintptr_t)&pts_process.switch_count;
	pts_process.memory = pts_descriptor_adopt(pts_move_fd(&fd));
	pts_process.header = header;
	pts_process.size = size;
	pts_process.used = sizeof(*header);
	pts_process_publish_blocks();
	return true;
}

void *pts_process_add_block(enum pts_block_kind kind, size_t size)
{
	size = (size + PTS_CACHE_LINE - 1) / PTS_CACHE_LINE * PTS_CACHE_LINE;
	if (size > pts_process.size - pts_process.used ||
	    !allow_access(pts_process.header, pts_process.used + size)) {
		pts_process_lacks_memory();
		return NULL;
	}
	struct pts_block *block = (void *)((char *)pts_process.header + pts_process.used);

	*block = (struct pts_block){ kind, size };
	pts_process.used += size;
	return block;
}

void pts_process_publish_blocks(void)
{
	PTS_PUBLISH(pts_process.header->used, pts_process.used);
}

void pts_process_lacks_memory(void)
{
	if (pts_process.header)
		PTS_STORE(pts_process.header->exhausted, 1);
}

static bool introduce(void)
{
	struct pts_welcome welcome;

	if (!pts_process_map_memory()) {
		pts_connect_note("MPI calls are not recorded: a rank could not get shared memory; "
				 "raise ulimit -f, -v or -n");
		return false;
	}
	if (!pts_descriptor_is_ours(&pts_process.memory)) {
		pts_connect_note(
			"MPI calls are not recorded: the program closed ptsample's "
			"descriptor; close descriptors before the first MPI call, or after "
			"MPI_Init");
		return false;
	}
	if (!pts_connect_rank(pts_process.memory.fd, &pts_process.link, &welcome))
		return false;
	pts_shim_agent_joined();
	pts_process.use_cycle_counter = welcome.use_cycle_counter;
	pts_process.first_allowance = welcome.first_allowance;
	pts_process.trace_mode = welcome.trace_mode;
	return true;
}

void pts_process_connect(void)
{
	PTS_KEEP_ERRNO;

	pthread_mutex_lock(&pts_process.lock);
	if (!pts_process.connected && !pts_process.silent) {
		pts_process.connected = introduce();
		pts_process.silent = !pts_process.connected;
		pts_descriptor_close(&pts_process.memory);
	}
	pthread_mutex_unlock(&pts_process.lock);
}
