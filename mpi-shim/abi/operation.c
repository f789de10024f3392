#include "mpi-shim/abi/operation.h"

#include "mpi-shim/abi/requests.h"

/* Through the ring, so that a program that makes millions of communicators fills no table. */
static void announce(struct pts_call *call, struct pts_comm *comm)
{
	if (__atomic_exchange_n(&comm->announced, true, __ATOMIC_RELAXED))
		return;
	struct pts_shared_event *slot = pts_ring_next(call->thread), event = *slot;

	*slot = (struct pts_shared_event){
		.start = call->start,
		.bytes = comm->local_size + (comm->inter ? comm->peers : 0),
		.bytes_in = comm->inter,
		.request = comm->key,
		.comm = comm->id,
		.op = PTS_SHARED_OP_COMM,
	};
	pts_ring_publish(call->thread);
	*pts_ring_next(call->thread) = event;
}

void pts_operation_record(struct pts_call *call, const struct pts_operation *operation,
			  uint64_t request)
{
	if (operation->payload != PTS_NO_PAYLOAD)
		pts_tally_add_bytes(call->tally, operation->payload);
	if (operation->op == PTS_OP_SEND && operation->peer >= 0)
		pts_thread_count_message(call->thread, operation->peer, 1, operation->bytes);
	if (call->trace == PTS_TRACE_NOTHING)
		return;

	struct pts_shared_event *event = pts_call_event(call, operation->op);
	struct pts_comm *comm = operation->comm;

	if (!event)
		return;
	event->bytes = operation->bytes;
	event->bytes_in = operation->bytes_in;
	event->request = request;
	event->comm = comm ? comm->id : 0;
	event->peer = operation->peer;
	event->tag = operation->tag;
	if (comm && !PTS_LOAD(comm->announced))
		announce(call, comm);
	pts_ring_publish(call->thread);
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
