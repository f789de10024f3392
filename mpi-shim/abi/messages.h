/*
 * The short way for the usual message: one with a route, and at most an ordinary request. It
 * records what operation.h would, from values that stay in registers.
 *
 * Each function reads all its pointers before it writes through any. Where speculative store bypass
 * is off, as on many virtual machines, a load waits for the addresses of all earlier stores.
 */
#ifndef PTS_SHIM_ABI_MESSAGES_H
#define PTS_SHIM_ABI_MESSAGES_H

#include "mpi-shim/abi/request_table.h"
#include "mpi-shim/abi/routes.h"

/* flow is NULL for a row that needs no anchor. The call must be decided. */
PTS_INLINE void pts_message_trace(struct pts_call *call, enum pts_op op, struct pts_comm *comm,
				  int peer, int tag, uint64_t bytes, uint64_t request,
				  const struct pts_flow *flow)
{
	if (PTS_LIKELY(call->trace == PTS_TRACE_NOTHING) ||
	    !pts_call_prepare(call, PTS_EVENTS_PER_OPERATION))
		return;
	if (PTS_UNLIKELY(!PTS_LOAD(comm->announced)) ||
	    (flow && PTS_UNLIKELY(flow->anchored != PTS_LOAD(pts_process.gaps))))
		pts_operation_introduce(call, op, comm, peer);
	pts_call_write(call, op, comm->id, peer, tag, bytes, 0, request);
}

PTS_INLINE void pts_message_leaves(struct pts_call *call, const struct pts_route *route, int tag,
				   uint64_t bytes, uint64_t request)
{
	struct pts_shared_totals *totals = call->totals;
	struct pts_shared_pair *pair = route->pair;
	struct pts_flow *flow = &route->flows->sent;
	uint32_t hash = pts_channel_hash(route->comm_key, tag);

	pts_message_trace(call, PTS_OP_SEND, route->comm, route->peer, tag, bytes, request, flow);
	pts_pair_add(pair, 1, bytes);
	pts_flow_add(flow, hash, 1);
	pts_totals_add_bytes(totals, bytes);
}

PTS_INLINE void pts_message_arrives(struct pts_call *call, const struct pts_route *route,
				    const MPI_Status *status)
{
	struct pts_shared_totals *totals = call->totals;
	struct pts_flow *flow = &route->flows->received;
	uint64_t bytes = pts_status_bytes(status);
	int tag = status->MPI_TAG;
	uint32_t hash = pts_channel_hash(route->comm_key, tag);

	pts_message_trace(call, PTS_OP_RECEIVE, route->comm, route->peer, tag, bytes, 0, flow);
	pts_flow_add(flow, hash, 1);
	pts_totals_add_bytes(totals, bytes);
}

/* Remembers a send or a posted receive, and returns its number. */
PTS_INLINE uint64_t pts_message_start(const struct pts_call *call, enum pts_op op,
				      const struct pts_route *route, int tag, uint64_t bytes,
				      uint64_t handle)
{
	struct pts_shared_thread *shared = call->shared;
	struct pts_comm *comm = route->comm;
	bool mutex = pts_lock_tables();
	struct pts_request_entry *entry = pts_request_insert(handle);
	uint64_t number = ++pts_requests.last_number;

	if (PTS_LIKELY(entry)) {
		entry->request.operation.op = op;
		entry->request.operation.peer = route->peer;
		entry->request.operation.tag = tag;
		entry->request.operation.comm = comm;
		entry->request.operation.bytes = bytes;
		entry->request.starter = call->tally;
		entry->request.number = number;
		entry->request.flags = PTS_REQUEST_ACTIVE;
		comm->holders++;
	}
	PTS_ADD(shared->requests, 1);
	pts_unlock_tables(mutex);
	return number;
}

/* The rank of the world at the other end, or a negative number if the request needs the long way.
 */
PTS_INLINE int pts_message_peer(const struct pts_call *call, const struct pts_request *request,
				bool freed, const MPI_Status *status)
{
	const struct pts_operation *start = &request->operation;
	int peer = start->peer;

	if (PTS_UNLIKELY(request->flags !=
			 (PTS_REQUEST_ACTIVE | (freed ? 0 : PTS_REQUEST_PERSISTENT))) ||
	    PTS_UNLIKELY(start->op != PTS_OP_SEND && start->op != PTS_OP_POST) ||
	    PTS_UNLIKELY(!start->comm) || PTS_UNLIKELY(start->comm->holders <= 1) ||
	    PTS_UNLIKELY(request->starter->thread != call->thread))
		return PTS_PEER_NONE;
	if (PTS_UNLIKELY(peer == PTS_PEER_ANY))
		peer = pts_comm_known_world_rank(start->comm, status->MPI_SOURCE);
	return PTS_LIKELY((unsigned)peer < pts_flows.count) ? peer : PTS_PEER_NONE;
}

PTS_INLINE void pts_message_end(struct pts_call *call, const struct pts_request *request, int peer,
				const MPI_Status *status)
{
	const struct pts_operation *start = &request->operation;
	struct pts_comm *comm = start->comm;

	if (start->op == PTS_OP_SEND) {
		pts_message_trace(call, PTS_OP_DONE, comm, peer, start->tag, 0, request->number,
				  NULL);
	} else {
		struct pts_shared_totals *totals = request->starter->totals;
		struct pts_flow *flow = &pts_flows.peers[peer].received;
		uint64_t bytes = pts_status_bytes(status);
		uint32_t hash = pts_channel_hash(comm->key & INT64_MAX, status->MPI_TAG);

		pts_message_trace(call, PTS_OP_RECEIVE, comm, peer, status->MPI_TAG, bytes,
				  request->number, flow);
		pts_flow_add(flow, hash, 1);
		pts_totals_add_bytes(totals, bytes);
	}
}

/* For a request that succeeded, in a call that is decided. False if it needs the long way. */
PTS_INLINE bool pts_message_complete(struct pts_call *call, uint64_t handle, uint64_t horizon,
				     bool freed, const MPI_Status *status)
{
	bool mutex = pts_lock_tables();
	/* The event may have to wait for the agent, which is no time to hold a mutex. */
	struct pts_map_slot *slot = PTS_LIKELY(!mutex) && PTS_LIKELY(pts_requests.newest.slots)
					    ? pts_map_slot(&pts_requests.newest, handle)
					    : NULL;
	struct pts_request_entry *entry = PTS_LIKELY(slot) && PTS_LIKELY(slot->value)
						  ? pts_request_choose(slot->value, horizon)
						  : NULL;
	int peer = PTS_LIKELY(entry) ? pts_message_peer(call, &entry->request, freed, status)
				     : PTS_PEER_NONE;

	if (PTS_LIKELY(peer >= 0)) {
		struct pts_comm *comm = entry->request.operation.comm;

		pts_message_end(call, &entry->request, peer, status);
		if (PTS_LIKELY(freed)) {
			comm->holders--;
			pts_request_erase(slot, entry);
		} else {
			entry->request.flags = PTS_REQUEST_PERSISTENT;
		}
	}
	pts_unlock_tables(mutex);
	return peer >= 0;
}

#endif
