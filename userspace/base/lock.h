/* A mutex that is held until its scope ends. All zeros is an unlocked one on Linux. */
#ifndef PTS_BASE_LOCK_H
#define PTS_BASE_LOCK_H

#include <pthread.h>

#include "base/cleanup.h"

PTS_DEFINE_DROP(lock, pthread_mutex_t, pthread_mutex_unlock)

static inline pthread_mutex_t *pts_lock(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

#define PTS_HOLD(mutex)                                                                            \
	PTS_AUTO(lock) __attribute__((unused)) pthread_mutex_t *pts_held_ = pts_lock(mutex)

#endif
