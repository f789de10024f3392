/* Sends, receives and probes. But for pts_await(), these follow a call that MPI accepted. */
#ifndef PTS_SHIM_ABI_POINT_TO_POINT_H
#define PTS_SHIM_ABI_POINT_TO_POINT_H

#include "mpi-shim/abi/messages.h"

/* Before a blocking call. */
PTS_INLINE void pts_await(const struct pts_call *call, uint64_t comm, int rank)
{
	const struct pts_route *route = pts_route_find(call->thread, comm, rank);

	pts_call_show_peer(call, PTS_LIKELY(route)
					 ? route->peer
					 : pts_comm_world_rank(pts_comm_find(call, comm), rank));
}

/* These three serve any call; those after them take the short way if they can. */
void pts_send_any(struct pts_call *call, struct pts_envelope to, MPI_Count count, MPI_Datatype type,
		  struct pts_mode mode);
void pts_receive_any(struct pts_call *call, MPI_Comm comm, const MPI_Status *status);
void pts_post_any(struct pts_call *call, struct pts_envelope from, struct pts_mode mode);

PTS_INLINE void pts_send(struct pts_call *call, struct pts_envelope to, MPI_Count count,
			 MPI_Datatype type, struct pts_mode mode)
{
	const struct pts_route *route = pts_route_find(call->thread, PTS_HANDLE(to.comm), to.rank);

	if (!PTS_LIKELY(route) || !PTS_LIKELY(route->flows) || mode.persistent) {
		pts_send_any(call, to, count, type, mode);
		return;
	}
	uint64_t bytes = pts_bytes(count, type), number = 0;

	if (mode.request)
		number = pts_message_start(call, PTS_OP_SEND, route, to.tag, bytes,
					   PTS_HANDLE(*mode.request));
	pts_message_leaves(call, route, to.tag, bytes, number);
}

PTS_INLINE void pts_receive(struct pts_call *call, MPI_Comm comm, int source,
			    const MPI_Status *status)
{
	/* Mostly right, and known before the status has been read. */
	const struct pts_route *route = pts_route_slot(call->thread, PTS_HANDLE(comm), source);

	if (!PTS_LIKELY(pts_route_is_for(route, PTS_HANDLE(comm), status->MPI_SOURCE)))
		route = pts_route_find(call->thread, PTS_HANDLE(comm), status->MPI_SOURCE);
	if (PTS_LIKELY(route) && PTS_LIKELY(route->flows))
		pts_message_arrives(call, route, status);
	else
		pts_receive_any(call, comm, status);
}

PTS_INLINE void pts_post(struct pts_call *call, struct pts_envelope from, struct pts_mode mode)
{
	const struct pts_route *route =
		pts_route_find(call->thread, PTS_HANDLE(from.comm), from.rank);

	if (!PTS_LIKELY(route) || mode.persistent) {
		pts_post_any(call, from, mode);
		return;
	}
	int tag = from.tag == MPI_ANY_TAG ? PTS_TAG_ANY : from.tag;
	uint64_t number =
		pts_message_start(call, PTS_OP_POST, route, tag, 0, PTS_HANDLE(*mode.request));

	pts_message_trace(call, PTS_OP_POST, route->comm, route->peer, tag, 0, number, NULL);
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
