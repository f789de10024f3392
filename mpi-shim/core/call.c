#include "mpi-shim/core/call.h"

#include "mpi-shim/core/tables_lock.h"

/* No Fortran binding uses more stack than this before it calls the C function. */
#define BINDING_STACK_BYTES 65536

/* A note outlasts its call, so it counts only while its return address is still on the stack. */
static bool is_in_fortran_call(uintptr_t frame)
{
	const uintptr_t *slot = pts_shim_tls.fortran_slot;

	return (uintptr_t)slot - frame < BINDING_STACK_BYTES &&
	       *slot == pts_shim_tls.fortran_return;
}

static struct pts_tally *through_binding(struct pts_thread *thread, struct pts_tally *binding,
					 uintptr_t frame)
{
	if (!is_in_fortran_call(frame))
		return binding;
	/* Bindings make calls of their own, for the length of an array, say. */
	if (pts_shim_tls.fortran_function != (binding->function & ~1U))
		return NULL;
	/* A tool's Fortran wrapper may run inside ours; the outer call has been counted. */
	if (thread->frame && (uintptr_t)pts_shim_tls.fortran_slot > thread->frame)
		return NULL;
	return pts_tally_obtain(thread, pts_shim_tls.fortran_return, binding->function);
}

static struct pts_tally *find_tally(uintptr_t frame, uintptr_t return_address, uint32_t name,
				    enum pts_call_kind kind)
{
	if (pts_process.silent)
		return NULL;
	struct pts_thread *thread = pts_shim_tls.thread ? pts_shim_tls.thread : pts_thread_start();
	if (!thread)
		return NULL;
	if (kind != PTS_CALL_LOCAL && !thread->joined) {
		thread->joined = true;
		pts_tables_join(thread);
	}
	/* A call that is not deeper in the stack is not nested: a jump or exception left the last.
	 */
	if (thread->frame && frame >= thread->frame) {
		thread->frame = 0;
		PTS_STORE(thread->shared->state, 0);
	}
	struct pts_tally *tally = pts_tally_obtain(thread, return_address, name / 2);
	if (!tally || tally->origin == PTS_FROM_MPI)
		return NULL;
	if (tally->origin == PTS_FROM_FORTRAN_BINDING)
		return pts_tally_open(through_binding(thread, tally, frame), kind == PTS_CALL_POLL);
	/* Inside a call, a PMPI name is another tool's way to the library. */
	if (thread->frame && (name % 2 || tally->origin == PTS_FROM_SHIM))
		return NULL;
	return pts_tally_open(tally, kind == PTS_CALL_POLL);
}

static struct pts_tally *recall_tally(struct pts_caller caller, uint32_t name,
				      enum pts_call_kind kind)
{
	uintptr_t address = caller.return_address;
	uint64_t key = pts_site_key(address, name / 2);
	struct pts_thread *thread = pts_shim_tls.thread;

	/* While recording is off, the usual calls come this way too. */
	if (thread && !thread->frame && !pts_process.silent &&
	    pts_recent_site(thread, address)->key == key)
		return pts_recent_site(thread, address)->tally;
	struct pts_tally *tally = find_tally(caller.frame, address, name, kind);

	if (tally && tally->origin == PTS_FROM_PROGRAM && tally->return_address == address)
		*pts_recent_site(tally->thread, address) =
			(struct pts_recent_site){ key, tally->site, tally->totals, tally };
	return tally;
}

bool pts_call_classify(struct pts_call *call, struct pts_caller caller, uint32_t name,
		       enum pts_call_kind kind)
{
	struct pts_tally *tally = recall_tally(caller, name, kind);
	struct pts_thread *thread = pts_shim_tls.thread;
	uint64_t switch_count = PTS_LOAD(pts_process.switch_count);

	if (tally && switch_count % 2) {
		PTS_ADD(thread->shared->unrecorded_calls, 1);
		if (kind != PTS_CALL_LOCAL)
			pts_window_suspend(thread, switch_count);
		tally = tally->stand_in ?: pts_tally_stand_in(tally);
	}
	if (!tally)
		return false;
	call->thread = thread;
	call->shared = thread->shared;
	call->tally = tally;
	call->totals = tally->totals;
	call->outer_frame = thread->frame;
	call->outer_state = thread->shared->state;
	call->outer_entered = thread->shared->entered;
	call->state = tally->site | (call->outer_state & PTS_STATE_TIMED);
	return true;
}

/* The present if the call is traced, else 0. Ends the run of polls or the gap before it. */
PTS_INLINE uint64_t admit(const struct pts_call *call, enum pts_call_kind kind)
{
	struct pts_thread *thread = call->thread;

	if (PTS_LIKELY(pts_window_is_open(thread, call->shared))) {
		uint64_t now = pts_stamp();

		if (thread->shared->polls)
			pts_window_end_polls(thread, now);
		return now;
	}
	if (kind == PTS_CALL_LANDMARK)
		return pts_window_admit(thread, PTS_ADMIT_ALWAYS);
	if (pts_window_is_shut(thread)) {
		pts_window_pass(thread, call->shared);
		return 0;
	}
	return pts_window_admit(thread,
				call->outer_frame ? PTS_ADMIT_AS_OUTER_CALL : PTS_ADMIT_IF_ALLOWED);
}

void pts_call_admit(struct pts_call *call, enum pts_call_kind kind)
{
	uint64_t now = admit(call, kind);

	if (!now) {
		call->trace = PTS_TRACE_NOTHING;
		PTS_ADD(call->totals->untraced, 1);
	} else if (kind == PTS_CALL_POLL) {
		call->trace = PTS_TRACE_ENDED;
		call->start = call->end = now;
	} else {
		pts_call_start_clock(call, now);
	}
}

void pts_call_start_polls(const struct pts_call *call)
{
	struct pts_shared_thread *shared = call->shared;
	uint64_t now = admit(call, PTS_CALL_POLL);

	if (!now)
		return;
	PTS_STORE(shared->polls_start, now);
	PTS_STORE(shared->polls_site, call->tally->site);
	PTS_PUBLISH(shared->polls, 1);
}

bool pts_call_make_room(struct pts_call *call, unsigned events)
{
	struct pts_thread *thread = call->thread;

	/* A callback's call may have begun a gap. A mere mark may use the ring's reserve. */
	if (!thread->shared->gap && (pts_ring_has_room(thread, events) ||
				     (events == 1 && pts_ring_has_last_room(thread, 1))))
		return true;
	if (call->trace != PTS_TRACE_WRITTEN)
		PTS_ADD(call->totals->untraced, 1);
	call->trace = PTS_TRACE_NOTHING;
	pts_window_skip(thread);
	return false;
}

void pts_call_mark(struct pts_call *call)
{
	pts_call_decide(call);
	if (call->trace == PTS_TRACE_NOTHING || call->trace == PTS_TRACE_WRITTEN ||
	    !pts_call_prepare(call, 1))
		return;
	pts_call_write(call, PTS_OP_NONE, 0, PTS_PEER_NONE, 0, 0, 0, 0);
}

bool pts_enter_compact(struct pts_call *call, enum pts_call_kind kind, struct pts_caller caller)
{
	return pts_enter(call, kind, caller);
}

void pts_leave_compact(struct pts_call *call, enum pts_call_kind kind)
{
	pts_leave(call, kind);
}
