/* What each collective moves for this rank. Arguments that MPI ignores are never looked at. */
#ifndef PTS_SHIM_ABI_COLLECTIVES_H
#define PTS_SHIM_ABI_COLLECTIVES_H

#include "mpi-shim/abi/operation.h"

/* A buffer with a block for each peer, as the arguments describe it. */
struct pts_blocks {
	MPI_Count count;    /* Of every block, unless there are counts. */
	const void *counts; /* Of int, or of MPI_Count if wide. */
	bool wide;
	MPI_Datatype type; /* Of every block, unless there are types. */
	const MPI_Datatype *types;
};

#define PTS_EQUAL(n, t) (&(struct pts_blocks){ .count = (n), .type = (t) })
#define PTS_VARIED(n, t)                                                                           \
	(&(struct pts_blocks){ .counts = (n), .wide = sizeof(*(n)) > sizeof(int), .type = (t) })
#define PTS_MIXED(n, t)                                                                            \
	(&(struct pts_blocks){ .counts = (n), .wide = sizeof(*(n)) > sizeof(int), .types = (t) })

/* Each pattern uses the fields that its functions have. Those with one buffer describe it in send.
 */
struct pts_collective {
	MPI_Comm comm;
	int root;
	const void *sendbuf, *recvbuf;
	const struct pts_blocks *send, *recv; /* A larger record is zeroed by a slow instruction. */
};

/* Fills in the sizes of an operation, and its root. */
typedef void pts_pattern(const struct pts_collective *arguments, struct pts_operation *operation);

pts_pattern pts_bcast, pts_reduce, pts_gather, pts_scatter;
pts_pattern pts_allreduce, pts_exscan, pts_reduce_scatter, pts_allgather, pts_alltoall;
pts_pattern pts_neighbor_allgather, pts_neighbor_alltoall;

/* pattern is NULL for a barrier. */
PTS_INLINE void pts_collective(struct pts_call *call, pts_pattern *pattern,
			       const struct pts_collective *arguments, struct pts_mode mode)
{
	struct pts_comm *comm = pts_comm_of(call, arguments->comm);
	struct pts_shared_totals *totals = call->totals;
	struct pts_operation operation = pts_operation_on(PTS_OP_COLLECTIVE, comm);

	if (pattern && comm)
		pattern(arguments, &operation);
	if (!PTS_LIKELY(call->trace == PTS_TRACE_NOTHING && comm) || mode.request) {
		pts_operation_submit(call, &operation, mode);
		return;
	}
	pts_comm_count_collective(comm, call);
	if (operation.payload != PTS_NO_PAYLOAD)
		pts_totals_add_bytes(totals, operation.payload);
}

/* For other calls that all members make together. Returns comm, which may be NULL. */
struct pts_comm *pts_together(struct pts_call *call, struct pts_comm *comm, struct pts_mode mode);

#endif
