/*
 * The process's running totals of messages and collectives. They are kept whether or not a call is
 * traced, so that after a gap the merge can tell which message or collective a row is.
 */
#ifndef PTS_SHIM_ABI_ANCHORS_H
#define PTS_SHIM_ABI_ANCHORS_H

#include "mpi-shim/abi/comms.h"

/* The messages to, or from, one rank of the world. */
struct pts_flow {
	uint64_t messages;
	uint64_t anchored; /* pts_process.gaps at its last row. */
	uint32_t hash_sum;
	uint32_t doubts; /* Messages that may or may not have passed. */
};

extern struct pts_flows {
	struct pts_peer_flows {
		struct pts_flow sent, received;
	} * peers;
	unsigned count;
	bool any_receive_in_doubt;
} pts_flows __attribute__((visibility("hidden")));

/* Starts all totals at 0. */
void pts_flows_start(int world_size);

/* NULL if no totals are kept: for what is no rank of the world, and among concurrent threads. */
static inline struct pts_flow *pts_flow_of(enum pts_op op, int peer)
{
	if ((unsigned)peer >= pts_flows.count || PTS_LOAD(pts_tables_lock.concurrent))
		return NULL;
	return op == PTS_OP_SEND ? &pts_flows.peers[peer].sent : &pts_flows.peers[peer].received;
}

/* messages is 1, or -1 for a send that was cancelled. */
static inline void pts_flow_add(struct pts_flow *flow, uint32_t hash, int messages)
{
	if (PTS_UNLIKELY(PTS_LOAD(pts_tables_lock.concurrent)))
		return;
	flow->messages += messages;
	flow->hash_sum += messages * hash;
}

static inline void pts_comm_count_collective(struct pts_comm *comm, const struct pts_call *call)
{
	comm->collectives++;
	comm->last_state = call->state;
	/* Another thread may have ended the gap while this call ran. */
	if (call->trace == PTS_TRACE_NOTHING)
		comm->anchored = UINT64_MAX;
}

/* change is 1 when the fate of a send or a posted receive becomes unknown, -1 if that ends. */
void pts_flow_doubt(enum pts_op op, int peer, int change);

/* These write the anchor for the call's next row, unless it is in doubt. There must be room. */
void pts_anchor_flow(const struct pts_call *call, struct pts_flow *flow, enum pts_op op, int peer);
void pts_anchor_collectives(const struct pts_call *call, struct pts_comm *comm);

#endif
