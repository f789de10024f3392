#include "mpi-shim/core/call.h"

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

struct pts_tally *pts_call_classify(uintptr_t frame, uintptr_t return_address, uint32_t name)
{
	if (pts_process.silent)
		return NULL;
	struct pts_thread *thread = pts_shim_tls.thread ? pts_shim_tls.thread : pts_thread_start();
	if (!thread)
		return NULL;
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
		return pts_tally_open(through_binding(thread, tally, frame));
	/* Inside a call, a PMPI name is another tool's way to the library. */
	if (thread->frame && (name % 2 || tally->origin == PTS_FROM_SHIM))
		return NULL;
	return pts_tally_open(tally);
}

/* Decides whether the call is traced, and if so ends the run of polls or the gap before it. */
PTS_INLINE bool admit(struct pts_call *call)
{
	struct pts_thread *thread = call->thread;
	bool tracing = pts_process.trace_mode != PTS_TRACE_OFF;

	if (!tracing || !pts_ring_has_room(thread, PTS_RING_MARGIN)) {
		call->trace = PTS_TRACE_NOTHING;
		PTS_ADD(call->tally->totals->untraced, 1);
		if (thread->shared->polls)
			pts_ring_end_polls(thread, pts_stamp());
		if (tracing)
			pts_ring_lose(thread, 1);
		return false;
	}
	call->trace = PTS_TRACE_STARTED;
	call->start = pts_stamp();
	if (thread->shared->polls)
		pts_ring_end_polls(thread, call->start);
	if (thread->shared->gap)
		pts_ring_end_gap(thread, call->start);
	return true;
}

void pts_call_start_trace(struct pts_call *call)
{
	struct pts_shared_thread *shared = call->thread->shared;

	if (admit(call)) {
		PTS_STORE(shared->entered, call->start);
		PTS_PUBLISH(shared->state, shared->state | PTS_STATE_TIMED);
	}
}

void pts_call_start_polls(const struct pts_call *call)
{
	struct pts_shared_thread *shared = call->thread->shared;

	PTS_STORE(shared->polls_start, pts_stamp());
	PTS_STORE(shared->polls_site, call->tally->site);
	PTS_PUBLISH(shared->polls, 1);
}

struct pts_shared_event *pts_call_event(struct pts_call *call, enum pts_op op)
{
	struct pts_thread *thread = call->thread;

	if (call->trace == PTS_TRACE_STARTED)
		call->end = pts_stamp();
	else if (call->trace == PTS_TRACE_UNDECIDED && admit(call))
		call->end = call->start;
	if (call->trace == PTS_TRACE_NOTHING)
		return NULL;
	/* The second place is for a communicator that the event may introduce. */
	if (!pts_ring_has_room(thread, 2)) {
		call->trace = PTS_TRACE_NOTHING;
		pts_ring_lose(thread, 1);
		return NULL;
	}
	struct pts_shared_event *event = pts_ring_next(thread);

	*event = (struct pts_shared_event){
		.start = call->start,
		.end = call->end,
		.site = call->tally->site,
		.peer = PTS_PEER_NONE,
		.tid = thread->tid,
		.op = op,
		.flags = call->trace == PTS_TRACE_WRITTEN ? PTS_EVENT_SAME_CALL : 0,
	};
	call->trace = PTS_TRACE_WRITTEN;
	return event;
}

void pts_call_mark(struct pts_call *call)
{
	if (call->trace != PTS_TRACE_WRITTEN && pts_call_event(call, PTS_OP_NONE))
		pts_ring_publish(call->thread);
}

bool pts_enter_compact(struct pts_call *call, enum pts_call_kind kind, void *return_address)
{
	return pts_enter(call, kind, return_address);
}

void pts_leave_compact(struct pts_call *call, enum pts_call_kind kind)
{
	pts_leave(call, kind);
}
