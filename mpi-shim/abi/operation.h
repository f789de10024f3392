/* What a call moves, and how that becomes counts and events. */
#ifndef PTS_SHIM_ABI_OPERATION_H
#define PTS_SHIM_ABI_OPERATION_H

#include "mpi-shim/abi/anchors.h"

#define PTS_NO_PAYLOAD UINT64_MAX /* Nothing for the site's bytes and sizes, at least for now. */

/* But for payload, the fields are those of pts_event_row. */
struct pts_operation {
	enum pts_op op;
	int peer, tag;
	struct pts_comm *comm; /* May be NULL. */
	uint64_t bytes, bytes_in;
	uint64_t payload; /* What counts as the call's bytes. */
};

/* How a call carries out its operation. */
struct pts_mode {
	const MPI_Request *request; /* NULL if it blocks. */
	bool persistent;
};

#define PTS_BLOCKING ((struct pts_mode){ NULL, false })
#define PTS_IMMEDIATE(request) ((struct pts_mode){ request, false })
#define PTS_PERSISTENT(request) ((struct pts_mode){ request, true })

/* An operation without data or peer. */
static inline struct pts_operation pts_operation_on(enum pts_op op, struct pts_comm *comm)
{
	return (struct pts_operation){
		.op = op, .peer = PTS_PEER_NONE, .comm = comm, .payload = PTS_NO_PAYLOAD
	};
}

/* Tells the agent of a communicator, unless it knows. There must be room for one event. */
void pts_operation_announce(struct pts_thread *thread, struct pts_comm *comm, uint64_t now);
/* Gives a traced call an event for the operation, which the totals do not include yet. */
void pts_operation_trace(struct pts_call *call, const struct pts_operation *operation,
			 uint64_t request);

/* Counts the operation and gives the call an event for it. request is its number, or 0. */
PTS_INLINE void pts_operation_record(struct pts_call *call, const struct pts_operation *operation,
				     uint64_t request)
{
	if (call->trace != PTS_TRACE_NOTHING) {
		/* The copy lets the original stay in registers when calls are only counted. */
		struct pts_operation copy = *operation;

		pts_operation_trace(call, &copy, request);
	}
	if (operation->payload != PTS_NO_PAYLOAD)
		pts_tally_add_bytes(call->tally, operation->payload);
	if (operation->op == PTS_OP_SEND && operation->peer >= 0)
		pts_thread_count_message(call->thread, operation->peer, 1, operation->bytes);
	if (operation->op == PTS_OP_SEND || operation->op == PTS_OP_RECEIVE) {
		struct pts_flow *flow = pts_flow_of(operation->op, operation->peer);

		if (flow)
			pts_flow_add(flow, operation->comm, operation->tag, 1);
	} else if (operation->op == PTS_OP_COLLECTIVE && operation->comm) {
		operation->comm->collectives++;
		/* Another thread may have ended the gap while this call ran. */
		if (call->trace == PTS_TRACE_NOTHING)
			operation->comm->anchored = UINT64_MAX;
	}
}

/* Records the operation unless it is persistent, and remembers it. */
void pts_operation_start(struct pts_call *call, const struct pts_operation *operation,
			 struct pts_mode mode);

/* Records the operation unless it is persistent, and remembers it if it has a request. */
PTS_INLINE void pts_operation_submit(struct pts_call *call, const struct pts_operation *operation,
				     struct pts_mode mode)
{
	if (mode.request)
		pts_operation_start(call, operation, mode);
	else if (operation->op != PTS_OP_NONE)
		pts_operation_record(call, operation, 0);
}

/* The arrival that status tells of; without payload, and PTS_OP_NONE for MPI_PROC_NULL. */
PTS_INLINE struct pts_operation pts_operation_arrival(struct pts_comm *comm,
						      const MPI_Status *status)
{
	if (status->MPI_SOURCE == MPI_PROC_NULL)
		return pts_operation_on(PTS_OP_NONE, NULL);
	return (struct pts_operation){
		.op = PTS_OP_RECEIVE,
		.peer = pts_comm_world_rank(comm, status->MPI_SOURCE),
		.tag = status->MPI_TAG,
		.comm = comm,
		.bytes = pts_status_bytes(status),
		.payload = PTS_NO_PAYLOAD,
	};
}

#endif
