#include "mpi-shim/abi/point_to_point.h"

static struct pts_operation addressed(const struct pts_call *call, enum pts_op op,
				      struct pts_envelope envelope)
{
	if (envelope.rank == MPI_PROC_NULL)
		return pts_operation_on(PTS_OP_NONE, NULL);
	struct pts_operation operation = pts_operation_on(op, pts_comm_of(call, envelope.comm));

	operation.peer = pts_comm_world_rank(operation.comm, envelope.rank);
	operation.tag = envelope.tag == MPI_ANY_TAG ? PTS_TAG_ANY : envelope.tag;
	return operation;
}

static struct pts_operation departure(const struct pts_call *call, struct pts_envelope to,
				      MPI_Count count, MPI_Datatype type)
{
	struct pts_operation send = addressed(call, PTS_OP_SEND, to);

	if (send.op == PTS_OP_SEND)
		send.payload = send.bytes = pts_bytes(count, type);
	return send;
}

void pts_send_any(struct pts_call *call, struct pts_envelope to, MPI_Count count, MPI_Datatype type,
		  struct pts_mode mode)
{
	struct pts_operation send = departure(call, to, count, type);

	pts_operation_submit(call, &send, mode);
}

/* earlier is what the same call has moved already. */
static void record_arrival(struct pts_call *call, struct pts_operation arrival, uint64_t earlier,
			   uint64_t request)
{
	if (arrival.op == PTS_OP_NONE)
		return;
	arrival.payload = earlier + arrival.bytes;
	pts_operation_record(call, &arrival, request);
}

void pts_receive_any(struct pts_call *call, MPI_Comm comm, const MPI_Status *status)
{
	record_arrival(call, pts_operation_arrival(pts_comm_of(call, comm), status), 0, 0);
}

void pts_post_any(struct pts_call *call, struct pts_envelope from, struct pts_mode mode)
{
	struct pts_operation post = addressed(call, PTS_OP_POST, from);

	pts_operation_submit(call, &post, mode);
}

void pts_exchange(struct pts_call *call, struct pts_envelope to, MPI_Count count, MPI_Datatype type,
		  const MPI_Status *status)
{
	struct pts_operation send = departure(call, to, count, type);
	struct pts_operation arrival = pts_operation_arrival(pts_comm_of(call, to.comm), status);

	if (arrival.op != PTS_OP_NONE)
		send.payload = PTS_NO_PAYLOAD; /* The call has one size: that of both messages. */
	pts_operation_submit(call, &send, PTS_BLOCKING);
	record_arrival(call, arrival, send.bytes, 0);
}

void pts_start_exchange(struct pts_call *call, struct pts_envelope to, MPI_Count count,
			MPI_Datatype type, struct pts_envelope from, uint64_t room,
			MPI_Request request)
{
	struct pts_operation send = departure(call, to, count, type);
	struct pts_operation post = addressed(call, PTS_OP_POST, from);

	if (post.op == PTS_OP_NONE) {
		pts_operation_submit(call, &send, PTS_IMMEDIATE(&request));
		return;
	}
	if (send.op != PTS_OP_NONE)
		pts_operation_record(call, &send, pts_request_new_number());

	struct pts_operation pending = post;

	pending.bytes_in = room;
	uint64_t number = pts_request_add(PTS_HANDLE(request), &pending, call->tally,
					  PTS_EXCHANGE_HAS_STATUS ? 0 : PTS_REQUEST_NO_STATUS, 0);
	pts_operation_record(call, &post, number);
}

void pts_start(struct pts_call *call, int count, const MPI_Request *requests)
{
	struct pts_request request;

	for (int i = 0; i < count; i++)
		if (pts_request_start(PTS_HANDLE(requests[i]), call->tally, &request) &&
		    request.operation.op != PTS_OP_NONE)
			pts_operation_record(call, &request.operation, request.number);
}

void pts_probe(struct pts_call *call, MPI_Comm comm, const MPI_Status *status)
{
	struct pts_operation seen = pts_operation_arrival(pts_comm_of(call, comm), status);

	seen.op = PTS_OP_NONE;
	seen.bytes = 0;
	pts_operation_record(call, &seen, 0);
}

void pts_match(struct pts_call *call, MPI_Comm comm, MPI_Message message, const MPI_Status *status)
{
	struct pts_operation post = pts_operation_arrival(pts_comm_of(call, comm), status);
	uint64_t number = 0;

	pts_call_decide(call);
	if (post.op != PTS_OP_NONE) {
		post.op = PTS_OP_POST;
		post.bytes = 0;
		number = pts_request_add(PTS_OTHER_HANDLE(message), &post, call->tally, 0, 0);
	}
	pts_operation_record(call, &post, number);
}

void pts_receive_matched(struct pts_call *call, struct pts_matched matched,
			 const MPI_Status *status)
{
	struct pts_request probe;

	if (!pts_request_end(matched.handle, matched.horizon, true, &probe))
		return;
	record_arrival(call, pts_operation_arrival(probe.operation.comm, status), 0, probe.number);
	pts_request_release(&probe);
}

void pts_post_matched(struct pts_call *call, struct pts_matched matched, MPI_Request request)
{
	struct pts_request probe = { .operation = pts_operation_on(PTS_OP_NONE, NULL) };
	bool found = pts_request_end(matched.handle, matched.horizon, true, &probe);

	pts_request_add(PTS_HANDLE(request), &probe.operation, call->tally, 0, probe.number);
	if (found)
		pts_request_release(&probe);
}
