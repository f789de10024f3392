/* Shows the agent what a blocking call was asked for, should it never return. */
#ifndef PTS_SHIM_ABI_AWAITED_H
#define PTS_SHIM_ABI_AWAITED_H

#include "mpi-shim/abi/completion.h"

_Static_assert(MPI_ANY_TAG == PTS_TAG_ANY, "tags are shown as they are");

PTS_INLINE void pts_await_comm(struct pts_shared_thread *shared, uint64_t comm)
{
	PTS_STORE(shared->awaited.comm, comm);
}

PTS_INLINE void pts_await_channel(struct pts_shared_thread *shared, MPI_Comm comm, int tag)
{
	pts_await_comm(shared, PTS_HANDLE(comm));
	PTS_STORE(shared->awaited.tag, tag);
}

/* For the half of an exchange that sends. */
PTS_INLINE void pts_await_departure(const struct pts_call *call, struct pts_envelope to)
{
	struct pts_comm *comm = pts_comm_find(call, PTS_HANDLE(to.comm));

	PTS_STORE(call->shared->awaited.send_peer, pts_comm_world_rank(comm, to.rank));
	PTS_STORE(call->shared->awaited.send_tag, to.tag);
}

PTS_INLINE void pts_await_request(struct pts_shared_thread *shared,
				  const struct pts_waiting *waiting)
{
	if (waiting->count)
		PTS_STORE(shared->awaited.requests[0], PTS_HANDLE(*waiting->saved));
}

PTS_INLINE void pts_await_requests(struct pts_shared_thread *shared,
				   const struct pts_waiting *waiting)
{
	int count = waiting->count;

	for (int i = 0; i < count && i < PTS_SHOWN_REQUESTS; i++)
		PTS_STORE(shared->awaited.requests[i], PTS_HANDLE(waiting->saved[i]));
	PTS_STORE(shared->awaited.count, count);
}

#endif
