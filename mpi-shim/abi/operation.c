#include "mpi-shim/abi/operation.h"

#include "mpi-shim/abi/requests.h"

/* Its communicator, its anchor and itself. */
#define EVENTS_PER_OPERATION 3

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

static void anchor(const struct pts_call *call, const struct pts_operation *operation)
{
	uint64_t gaps = PTS_LOAD(pts_process.gaps);

	if (operation->op == PTS_OP_SEND || operation->op == PTS_OP_RECEIVE) {
		struct pts_flow *flow = pts_flow_of(operation->op, operation->peer);

		if (flow && flow->anchored != gaps)
			pts_anchor_flow(call, flow, operation->op, operation->peer);
	} else if (operation->op == PTS_OP_COLLECTIVE && operation->comm->anchored != gaps) {
		pts_anchor_collectives(call, operation->comm);
	}
}

void pts_operation_trace(struct pts_call *call, const struct pts_operation *operation,
			 uint64_t request)
{
	struct pts_comm *comm = operation->comm;

	pts_call_decide(call);
	if (call->trace == PTS_TRACE_NOTHING || !pts_call_prepare(call, EVENTS_PER_OPERATION))
		return;
	if (comm) {
		if (!PTS_LOAD(comm->announced))
			pts_operation_announce(call->thread, comm, call->start);
		anchor(call, operation);
	}
	struct pts_shared_event *event = pts_call_event(call, operation->op);

	event->bytes = operation->bytes;
	event->bytes_in = operation->bytes_in;
	event->request = request;
	event->comm = comm ? comm->id : 0;
	event->peer = operation->peer;
	event->tag = operation->tag;
	pts_ring_publish(call->thread);
}

void pts_operation_start(struct pts_call *call, const struct pts_operation *operation,
			 struct pts_mode mode)
{
	uint64_t number = pts_request_add(PTS_HANDLE(*mode.request), operation, call->tally,
					  mode.persistent ? PTS_REQUEST_PERSISTENT : 0, 0);

	if (!mode.persistent && operation->op != PTS_OP_NONE)
		pts_operation_record(call, operation, number);
}
