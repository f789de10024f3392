/* Guards the tables of communicators and requests. Below MPI_THREAD_MULTIPLE the program does. */
#ifndef PTS_SHIM_ABI_TABLES_LOCK_H
#define PTS_SHIM_ABI_TABLES_LOCK_H

#include <pthread.h>
#include <stdbool.h>

extern struct pts_tables_lock {
	bool needed;
	pthread_mutex_t mutex;
} pts_tables_lock __attribute__((visibility("hidden")));

/* Never call MPI with the lock held: its callbacks may come back for it. */
static inline void pts_lock_tables(void)
{
	if (pts_tables_lock.needed)
		pthread_mutex_lock(&pts_tables_lock.mutex);
}

static inline void pts_unlock_tables(void)
{
	if (pts_tables_lock.needed)
		pthread_mutex_unlock(&pts_tables_lock.mutex);
}

#endif
