/*
 * Which calls are traced. A window ends when the process has spent its allowance of events or a
 * ring is full, and the next begins when the agent says so. The calls between them are a gap. So
 * is a pause, but it does not tell how many calls it had.
 */
#ifndef PTS_SHIM_CORE_WINDOW_H
#define PTS_SHIM_CORE_WINDOW_H

#include "mpi-shim/core/ring.h"

enum pts_admission {
	PTS_ADMIT_IF_ALLOWED,
	PTS_ADMIT_AS_OUTER_CALL, /* For a callback's call: no window begins or ends inside another.
				  */
	PTS_ADMIT_ALWAYS,
};

/* True if the next call can be traced without further thought. */
static inline bool pts_window_is_open(const struct pts_thread *thread,
				      const struct pts_shared_thread *shared)
{
	return thread->head < shared->open_until && !PTS_LOAD(pts_process.skipped);
}

/* True if the next call is only counted, as the last one was. */
static inline bool pts_window_is_shut(const struct pts_thread *thread)
{
	return thread->shut_in == PTS_LOAD(*thread->window);
}

/* Adds a call to the gap of a thread whose window is shut. */
static inline void pts_window_pass(const struct pts_thread *thread,
				   struct pts_shared_thread *shared)
{
	PTS_ADD(shared->gap, thread->gap_step);
}

/*
 * Decides about a call. If it is traced, returns the present, and leaves PTS_RING_MARGIN events of
 * room but for a run of polls. Otherwise adds it to the gap and returns 0.
 */
uint64_t pts_window_admit(struct pts_thread *thread, enum pts_admission admission);
/* Adds a call to the gap, whatever the allowance. */
void pts_window_skip(struct pts_thread *thread);
/* Shuts the thread's window for as long as pts_process.switch_count has this value. */
void pts_window_shut_until_switch(struct pts_thread *thread, uint64_t switch_count);

static inline void pts_window_suspend(struct pts_thread *thread, uint64_t switch_count)
{
	if (thread->window != &pts_process.switch_count || thread->shut_in != switch_count)
		pts_window_shut_until_switch(thread, switch_count);
}

/* Turns the open run of failed polls into an event. */
void pts_window_end_polls(struct pts_thread *thread, uint64_t now);
/* Writes what a thread that ends has left open. */
void pts_window_leave(struct pts_thread *thread);

/* The back end's: writes the receives that are open at the end of a gap. False without room. */
bool pts_trace_open_receives(struct pts_thread *thread, uint64_t now);

#endif
