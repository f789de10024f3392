/* A thread's ring of events, and what happens when the agent does not keep up. */
#ifndef PTS_SHIM_CORE_RING_H
#define PTS_SHIM_CORE_RING_H

#include "mpi-shim/core/thread.h"

/* Enough for a gap, a run of polls, a communicator and the events of an ordinary call. */
#define PTS_RING_MARGIN 8

bool pts_ring_make_room(struct pts_thread *thread, unsigned events);

/* With --trace all, this waits for as long as the agent lives. Keeps errno. */
static inline bool pts_ring_has_room(struct pts_thread *thread, unsigned events)
{
	return thread->head + events <= thread->limit || pts_ring_make_room(thread, events);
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

void pts_ring_lose(struct pts_thread *thread, uint64_t calls);
/* Tells of the calls lost since the last event. There must be room. */
void pts_ring_end_gap(struct pts_thread *thread, uint64_t now);
/* Turns the open run of failed polls into an event, or loses it. */
void pts_ring_end_polls(struct pts_thread *thread, uint64_t now);

#endif
