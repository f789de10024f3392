#include "mpi-shim/abi/anchors.h"

#include "mpi-shim/core/shown.h"

PTS_SAME_PLACE(pts_shared_flows, sent.messages, pts_peer_flows, sent.messages);
PTS_SAME_PLACE(pts_shared_flows, received.hash_sum, pts_peer_flows, received.hash_sum);
_Static_assert(sizeof(struct pts_shared_flows) == sizeof(struct pts_peer_flows), "flows");

struct pts_flows pts_flows;

void pts_flows_start(int world_size)
{
	pts_flows = (struct pts_flows){ pts_shown_allocate(world_size * sizeof(*pts_flows.peers)) };
	pts_shown_tables()->flows = (uintptr_t)pts_flows.peers;
	if (pts_flows.peers)
		pts_flows.count = world_size;
}

void pts_flow_doubt(enum pts_op op, int peer, int change)
{
	struct pts_flow *flow = pts_flow_of(op, peer);

	if (flow)
		flow->doubts += change;
	else if (peer == PTS_PEER_ANY)
		PTS_STORE(pts_flows.any_receive_in_doubt, true);
}

static void write_anchor(const struct pts_call *call, struct pts_shared_event anchor)
{
	/* Some call went uncounted. */
	if (PTS_LOAD(pts_process.header->exhausted))
		return;
	anchor.start = anchor.end = call->start;
	anchor.site = call->tally->site;
	anchor.tid = call->thread->tid;
	*pts_ring_next(call->thread) = anchor;
	pts_ring_publish(call->thread);
}

void pts_anchor_flow(const struct pts_call *call, struct pts_flow *flow, enum pts_op op, int peer)
{
	bool sent = op == PTS_OP_SEND;

	flow->anchored = PTS_LOAD(pts_process.gaps);
	if (flow->doubts ||
	    (!sent && (pts_flows.any_receive_in_doubt || pts_process.open_receives_untold)))
		return;
	write_anchor(call, (struct pts_shared_event){
				   .op = sent ? PTS_OP_SENT_BEFORE : PTS_OP_RECEIVED_BEFORE,
				   .peer = peer,
				   .bytes = flow->messages,
				   .bytes_in = flow->hash_sum,
			   });
}

/* Sound among concurrent threads too: MPI has them take turns on one communicator. */
void pts_anchor_collectives(const struct pts_call *call, struct pts_comm *comm)
{
	comm->anchored = PTS_LOAD(pts_process.gaps);
	write_anchor(call, (struct pts_shared_event){ .op = PTS_OP_COLLECTIVES_BEFORE,
						      .peer = PTS_PEER_NONE,
						      .comm = comm->id,
						      .bytes = comm->collectives });
}
