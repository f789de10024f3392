/* Sends, receives and probes. But for pts_await(), these follow a call that MPI accepted. */
#ifndef PTS_SHIM_ABI_POINT_TO_POINT_H
#define PTS_SHIM_ABI_POINT_TO_POINT_H

#include "mpi-shim/abi/requests.h"

/* Where a message goes to, or may come from. */
struct pts_envelope {
	MPI_Comm comm;
	int rank, tag;
};

#define PTS_ENVELOPE(comm, rank, tag) ((struct pts_envelope){ comm, rank, tag })

/* Before a blocking call. */
static inline void pts_await(const struct pts_call *call, uint64_t comm, int rank)
{
	pts_call_show_peer(call, pts_comm_world_rank(pts_comm_find(call, comm), rank));
}

PTS_INLINE struct pts_operation pts_addressed(const struct pts_call *call, enum pts_op op,
					      struct pts_envelope envelope)
{
	if (envelope.rank == MPI_PROC_NULL)
		return pts_operation_on(PTS_OP_NONE, NULL);
	struct pts_operation operation = pts_operation_on(op, pts_comm_of(call, envelope.comm));

	operation.peer = pts_comm_world_rank(operation.comm, envelope.rank);
	operation.tag = envelope.tag == MPI_ANY_TAG ? PTS_TAG_ANY : envelope.tag;
	return operation;
}

PTS_INLINE struct pts_operation pts_departure(const struct pts_call *call, struct pts_envelope to,
					      MPI_Count count, MPI_Datatype type)
{
	struct pts_operation send = pts_addressed(call, PTS_OP_SEND, to);

	if (send.op == PTS_OP_SEND)
		send.payload = send.bytes = pts_bytes(count, type);
	return send;
}

PTS_INLINE void pts_send(struct pts_call *call, struct pts_envelope to, MPI_Count count,
			 MPI_Datatype type, struct pts_mode mode)
{
	struct pts_operation send = pts_departure(call, to, count, type);

	pts_operation_submit(call, &send, mode);
}

/* earlier is what the same call has moved already. */
PTS_INLINE void pts_record_arrival(struct pts_call *call, struct pts_operation arrival,
				   uint64_t earlier, uint64_t request)
{
	if (arrival.op == PTS_OP_NONE)
		return;
	arrival.payload = earlier + arrival.bytes;
	pts_operation_record(call, &arrival, request);
}

PTS_INLINE void pts_receive(struct pts_call *call, MPI_Comm comm, const MPI_Status *status)
{
	pts_record_arrival(call, pts_operation_arrival(pts_comm_of(call, comm), status), 0, 0);
}

PTS_INLINE void pts_post(struct pts_call *call, struct pts_envelope from, struct pts_mode mode)
{
	struct pts_operation post = pts_addressed(call, PTS_OP_POST, from);

	pts_operation_submit(call, &post, mode);
}

void pts_exchange(struct pts_call *call, struct pts_envelope to, MPI_Count count, MPI_Datatype type,
		  const MPI_Status *status);
/* room is the size of the receive's buffer. */
void pts_start_exchange(struct pts_call *call, struct pts_envelope to, MPI_Count count,
			MPI_Datatype type, struct pts_envelope from, uint64_t room,
			MPI_Request request);
void pts_start(struct pts_call *call, int count, const MPI_Request *requests);

void pts_probe(struct pts_call *call, MPI_Comm comm, const MPI_Status *status);
void pts_match(struct pts_call *call, MPI_Comm comm, MPI_Message message, const MPI_Status *status);

/* A message handle as it was before the call that consumes it. */
struct pts_matched {
	uint64_t handle, horizon;
};

static inline struct pts_matched pts_matched_before(const MPI_Message *message)
{
	return (struct pts_matched){ message ? PTS_OTHER_HANDLE(*message) : 0,
				     PTS_LOAD(pts_requests_added) };
}

void pts_receive_matched(struct pts_call *call, struct pts_matched matched,
			 const MPI_Status *status);
void pts_post_matched(struct pts_call *call, struct pts_matched matched, MPI_Request request);

#endif
