/*
 * Guards the tables of communicators and requests. Below MPI_THREAD_MULTIPLE the program does.
 * Many programs ask for that level and then use one thread, which only raises a flag; a second
 * thread that arrives waits for the flag to fall, and from then on all take the mutex.
 */
#ifndef PTS_SHIM_CORE_TABLES_LOCK_H
#define PTS_SHIM_CORE_TABLES_LOCK_H

#include <pthread.h>
#include <stdbool.h>

#include "mpi-shim/shared.h"

struct pts_thread;

extern struct pts_tables_lock {
	bool needed;
	bool held_without_mutex;
	bool concurrent; /* Several threads communicate, and may do so at once. */
	pthread_mutex_t mutex;
} pts_tables_lock __attribute__((visibility("hidden")));

/* MPI has granted MPI_THREAD_MULTIPLE. */
void pts_tables_allow_concurrency(void);
/* Before a thread's first call that is more than local. Keeps errno. */
void pts_tables_join(const struct pts_thread *thread);

/* Never call MPI with the lock held: its callbacks may come back for it. True if it is a mutex. */
static inline bool pts_lock_tables(void)
{
	if (PTS_LIKELY(!PTS_LOAD(pts_tables_lock.needed))) {
		PTS_STORE(pts_tables_lock.held_without_mutex, true);
		/* The thread that sets needed supplies the processor's half of this fence. */
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		if (PTS_LIKELY(!PTS_LOAD(pts_tables_lock.needed)))
			return false;
		PTS_STORE(pts_tables_lock.held_without_mutex, false);
	}
	pthread_mutex_lock(&pts_tables_lock.mutex);
	return true;
}

/* Takes what pts_lock_tables() returned. */
static inline void pts_unlock_tables(bool mutex)
{
	if (PTS_UNLIKELY(mutex))
		pthread_mutex_unlock(&pts_tables_lock.mutex);
	else
		PTS_PUBLISH(pts_tables_lock.held_without_mutex, false);
}

#endif
