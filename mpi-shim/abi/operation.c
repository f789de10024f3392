#include "mpi-shim/abi/operation.h"

#include "mpi-shim/abi/requests.h"

/* Through the ring, so that a program that makes millions of communicators fills no table. */
void pts_operation_announce(struct pts_thread *thread, struct pts_comm *comm, uint64_t now)
{
	if (__atomic_exchange_n(&comm->announced, true, __ATOMIC_RELAXED))
		return;
	*pts_ring_next(thread) = (struct pts_shared_event){
		.start = now,
		.bytes = comm->local_size + (comm->inter ? comm->peers : 0),
		.bytes_in = comm->inter,
		.request = comm->key,
		.comm = comm->id,
		.op = PTS_SHARED_OP_COMM,
	};
	pts_ring_publish(thread);
}

void pts_operation_introduce(const struct pts_call *call, enum pts_op op, struct pts_comm *comm,
			     int peer)
{
	uint64_t gaps = PTS_LOAD(pts_process.gaps);

	if (!PTS_LOAD(comm->announced))
		pts_operation_announce(call->thread, comm, call->start);
	if (op == PTS_OP_SEND || op == PTS_OP_RECEIVE) {
		struct pts_flow *flow = pts_flow_of(op, peer);

		if (flow && flow->anchored != gaps)
			pts_anchor_flow(call, flow, op, peer);
	} else if (op == PTS_OP_COLLECTIVE && comm->anchored != gaps) {
		pts_anchor_collectives(call, comm);
	}
}

void pts_operation_count_message(const struct pts_call *call, const struct pts_operation *message,
				 int change)
{
	if (!message->comm || message->peer < 0)
		return;
	struct pts_flow *flow = pts_flow_of(message->op, message->peer);
	struct pts_shared_pair *pair =
		message->op == PTS_OP_SEND ? pts_thread_pair(call->thread, message->peer) : NULL;

	if (pair)
		pts_pair_add(pair, change, message->bytes);
	if (flow)
		pts_flow_add(flow, pts_channel_hash(message->comm->key & INT64_MAX, message->tag),
			     change);
}

void pts_operation_record(struct pts_call *call, const struct pts_operation *operation,
			  uint64_t request)
{
	struct pts_comm *comm = operation->comm;

	/* The row comes first: its anchor gives the totals without it. */
	pts_call_decide(call);
	if (call->trace != PTS_TRACE_NOTHING && pts_call_prepare(call, PTS_EVENTS_PER_OPERATION)) {
		if (comm)
			pts_operation_introduce(call, operation->op, comm, operation->peer);
		pts_call_write(call, operation->op, comm ? comm->id : 0, operation->peer,
			       operation->tag, operation->bytes, operation->bytes_in, request);
	}
	if (operation->op == PTS_OP_SEND || operation->op == PTS_OP_RECEIVE) {
		pts_operation_count_message(call, operation, 1);
	} else if (operation->op == PTS_OP_COLLECTIVE && comm) {
		pts_comm_count_collective(comm, call);
	}
	if (operation->payload != PTS_NO_PAYLOAD)
		pts_totals_add_bytes(call->totals, operation->payload);
}

void pts_operation_submit(struct pts_call *call, const struct pts_operation *operation,
			  struct pts_mode mode)
{
	uint64_t number = 0;

	if (mode.request)
		number = pts_request_add(PTS_HANDLE(*mode.request), operation, call->tally,
					 mode.persistent ? PTS_REQUEST_PERSISTENT : 0, 0);
	if (!mode.persistent && operation->op != PTS_OP_NONE)
		pts_operation_record(call, operation, number);
}

struct pts_operation pts_operation_arrival(struct pts_comm *comm, const MPI_Status *status)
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
