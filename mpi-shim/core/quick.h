/*
 * The quickest way through a wrapper, for a call that needs no event of its own: it comes from a
 * recent site of the program, and is inside no other call. It records what call.h would.
 *
 * What counts is the number of instructions, so each such way is a small function of its own, which
 * saves few registers. It hands any other call over to the general wrapper.
 *
 * Where speculative store bypass is off, as on many virtual machines, a load waits for the
 * addresses of all earlier stores. So all pointers are read first, and then all stores are made.
 */
#ifndef PTS_SHIM_CORE_QUICK_H
#define PTS_SHIM_CORE_QUICK_H

#include "mpi-shim/core/call.h"

#define PTS_APART __attribute__((noinline))

/* Keeps the compiler from putting off a load, or from working out an address a second time. */
#define PTS_FETCH_NOW(value) __asm__ volatile("" : "+r"(value))

PTS_INLINE void pts_quick_enter(struct pts_thread *thread, struct pts_shared_thread *shared,
				struct pts_shared_totals *totals, uint64_t state,
				struct pts_caller caller)
{
	PTS_STORE(shared->state, state);
	thread->frame = caller.frame;
	PTS_ADD(totals->calls, 1);
}

PTS_INLINE void pts_quick_leave(struct pts_thread *thread, struct pts_shared_thread *shared)
{
	PTS_STORE(shared->state, 0);
	thread->frame = 0;
}

struct pts_quick_poll {
	struct pts_thread *thread;
	struct pts_shared_thread *shared;
	struct pts_tally *tally;
};

/* False, with nothing changed, if the poll needs the general wrapper. */
PTS_INLINE bool pts_quick_enter_poll(struct pts_quick_poll *poll, struct pts_caller caller)
{
	struct pts_thread *thread = pts_shim_tls.thread;
	const struct pts_recent_site *site = pts_usual_site(thread, caller.return_address);

	if (!PTS_LIKELY(site))
		return false;
	*poll = (struct pts_quick_poll){ thread, thread->shared, site->tally };
	pts_quick_enter(thread, poll->shared, site->totals,
			site->state | pts_state_peer(PTS_PEER_NONE), caller);
	return true;
}

/* False if the poll is the first of a run, which needs the clock. */
PTS_INLINE bool pts_quick_leave_failed_poll(const struct pts_quick_poll *poll)
{
	if (!PTS_LIKELY(pts_add_failed_poll(poll->thread, poll->shared)))
		return false;
	pts_quick_leave(poll->thread, poll->shared);
	return true;
}

/* For a poll that has been entered, and must end in the general way after all. */
PTS_INLINE void pts_quick_resume_poll(struct pts_call *call, struct pts_tally *tally)
{
	call->thread = tally->thread;
	call->shared = tally->thread->shared;
	call->tally = tally;
	call->totals = tally->totals;
	call->state = tally->site;
	call->trace = PTS_TRACE_UNDECIDED;
	call->outer_frame = 0;
}

#endif
