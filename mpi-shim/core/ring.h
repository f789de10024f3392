/* A thread's ring of events, and what happens when the agent does not keep up. */
#ifndef PTS_SHIM_CORE_RING_H
#define PTS_SHIM_CORE_RING_H

#include "mpi-shim/core/thread.h"

/* Enough for a gap, a run of polls, and an ordinary call's events, anchors and communicator. */
#define PTS_RING_MARGIN 8
/* Kept free for a run of polls that is open, and for MPI_Finalize with the gap before it. */
#define PTS_RING_RESERVE 4

bool pts_ring_make_room(struct pts_thread *thread, unsigned events);

/* With --trace all, this waits for as long as the agent lives. Keeps errno. */
static inline bool pts_ring_has_room(struct pts_thread *thread, unsigned events)
{
	return thread->head + events <= thread->limit || pts_ring_make_room(thread, events);
}

/* Counts the reserve too, and never waits. */
static inline bool pts_ring_has_last_room(const struct pts_thread *thread, unsigned events)
{
	return thread->head + events <= thread->limit ||
	       thread->head + events <= PTS_ACQUIRE(thread->shared->tail) + thread->capacity;
}

/* The event to fill next. There must be room. */
static inline struct pts_shared_event *pts_ring_next(struct pts_thread *thread)
{
	return &thread->shared->ring[thread->head & (thread->capacity - 1)];
}

static inline void pts_ring_publish(struct pts_thread *thread)
{
	PTS_PUBLISH(thread->shared->head, ++thread->head);
}

#endif
