#include "mpi-shim/core/tables_lock.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "mpi-shim/core/shown.h"
#include "mpi-shim/errno_guard.h"

struct pts_tables_lock pts_tables_lock = { .mutex = PTHREAD_MUTEX_INITIALIZER };

/* The mutex guards these. */
static const struct pts_thread *first_thread;
static bool several_threads, multiple_granted;

static long membarrier(int command)
{
	return syscall(SYS_membarrier, command, 0, 0);
}

static void require_mutex(void)
{
	const struct timespec pause = { .tv_nsec = PTS_NS_PER_MS / 10 };

	if (pts_tables_lock.needed)
		return;
	PTS_STORE(pts_tables_lock.needed, true);
	if (!several_threads)
		return;
	/* After this, the first thread either sees needed, or we see its flag. */
	membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
	membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
	while (PTS_ACQUIRE(pts_tables_lock.held_without_mutex))
		nanosleep(&pause, NULL);
}

static void notice_concurrency(void)
{
	if (!several_threads || !multiple_granted)
		return;
	PTS_STORE(pts_tables_lock.concurrent, true);
	pts_shown_tables()->incomplete = true;
	require_mutex();
}

void pts_tables_allow_concurrency(void)
{
	long commands = membarrier(MEMBARRIER_CMD_QUERY);

	pthread_mutex_lock(&pts_tables_lock.mutex);
	multiple_granted = true;
	pts_shown_tables()->allows_threads = true;
	if (commands < 0 || !(commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED))
		require_mutex();
	notice_concurrency();
	pthread_mutex_unlock(&pts_tables_lock.mutex);
}

void pts_tables_join(const struct pts_thread *thread)
{
	PTS_KEEP_ERRNO;

	pthread_mutex_lock(&pts_tables_lock.mutex);
	if (!first_thread)
		first_thread = thread;
	several_threads = several_threads || thread != first_thread;
	notice_concurrency();
	pthread_mutex_unlock(&pts_tables_lock.mutex);
}
