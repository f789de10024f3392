/*
 * Blocking sends and receives past the budget, in the way of core/quick.h. A habit is one site's
 * traffic with one rank, and has all that such a call touches.
 */
#ifndef PTS_SHIM_ABI_HABITS_H
#define PTS_SHIM_ABI_HABITS_H

#include "mpi-shim/abi/routes.h"
#include "mpi-shim/core/quick.h"

/* Before a call that is untraced. A callback's call leaves the habits alone: one may be in use. */
void pts_habit_learn(const struct pts_call *call, enum pts_op op, MPI_Comm comm, int rank,
		     MPI_Datatype type);

PTS_INLINE void pts_habit_note(const struct pts_call *call, enum pts_op op, MPI_Comm comm, int rank,
			       MPI_Datatype type)
{
	if (call->trace == PTS_TRACE_NOTHING && rank >= 0)
		pts_habit_learn(call, op, comm, rank, type);
}

PTS_INLINE void pts_habit_expect(struct pts_habit *habit, int tag, uint64_t bytes)
{
	habit->tag = tag;
	habit->hash = pts_channel_hash(habit->comm_key, tag);
	habit->bytes = bytes;
	habit->same_size = &habit->totals->sizes[pts_size_bucket(bytes)];
}

PTS_INLINE struct pts_habit *pts_habit_slot(struct pts_thread *thread, uintptr_t return_address,
					    int rank)
{
	return &thread->habits[(return_address + rank) % PTS_HABITS];
}

/* False, with nothing changed, if the call needs the general wrapper. Safe for any arguments. */
PTS_INLINE bool pts_habit_enter(struct pts_habit **out, struct pts_caller caller, enum pts_op op,
				MPI_Comm comm, int rank, MPI_Datatype type)
{
	struct pts_thread *thread = pts_shim_tls.thread;

	if (!pts_is_outside_calls(thread) || !PTS_LIKELY(pts_window_is_shut(thread)))
		return false;
	struct pts_habit *habit = pts_habit_slot(thread, caller.return_address, rank);

	PTS_FETCH_NOW(habit);
	if (!PTS_LIKELY(habit->return_address == caller.return_address) ||
	    !PTS_LIKELY(habit->name == pts_shim_tls.name) || !PTS_LIKELY(habit->rank == rank) ||
	    !PTS_LIKELY(habit->comm_handle == PTS_HANDLE(comm)) ||
	    !PTS_LIKELY(habit->comms_version == PTS_LOAD(pts_comms_version)) ||
	    !PTS_LIKELY(op != PTS_OP_SEND || habit->type_handle == PTS_HANDLE(type)))
		return false;
	struct pts_shared_totals *totals = habit->totals;
	struct pts_shared_thread *shared = thread->shared;

	pts_window_pass(thread, shared);
	pts_quick_enter(thread, shared, totals, habit->state, caller);
	PTS_ADD(totals->untraced, 1);
	*out = habit;
	return true;
}

PTS_INLINE void pts_habit_leave(struct pts_habit *habit, enum pts_op op, int tag, uint64_t bytes)
{
	if (!PTS_LIKELY(tag == habit->tag && bytes == habit->bytes))
		pts_habit_expect(habit, tag, bytes);
	struct pts_habit known = *habit;

	PTS_FETCH_NOW(known.flow);
	if (op == PTS_OP_SEND)
		pts_pair_add(known.pair, 1, bytes);
	PTS_ADD(known.totals->bytes, bytes);
	PTS_ADD(*known.same_size, 1);
	pts_flow_add(known.flow, habit->hash, 1);
	pts_quick_leave(known.thread, known.shared);
}

/* code is the call's result. */
PTS_INLINE void pts_habit_leave_send(struct pts_habit *habit, int code, int tag, MPI_Count count)
{
	if (PTS_LIKELY(code == MPI_SUCCESS))
		pts_habit_leave(habit, PTS_OP_SEND, tag, count * habit->type_size);
	else
		pts_quick_leave(habit->thread, habit->shared);
}

PTS_INLINE void pts_habit_leave_receive(struct pts_habit *habit, int code, const MPI_Status *status)
{
	if (pts_took_message(code))
		pts_habit_leave(habit, PTS_OP_RECEIVE, status->MPI_TAG, pts_status_bytes(status));
	else
		pts_quick_leave(habit->thread, habit->shared);
}

#endif
