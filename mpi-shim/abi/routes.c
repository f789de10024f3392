#include "mpi-shim/abi/routes.h"

const struct pts_route *pts_route_learn(struct pts_thread *thread, struct pts_route *route,
					uint64_t handle, int rank)
{
	struct pts_comm *comm = pts_comm_find_for(thread, handle);
	int peer = pts_comm_world_rank(comm, rank);
	struct pts_shared_pair *pair =
		(unsigned)peer < pts_flows.count ? pts_thread_pair(thread, peer) : NULL;

	if (!pair && !(comm && peer == PTS_PEER_ANY))
		return NULL;
	*route = (struct pts_route){
		.comm_handle = handle,
		.comms_version = thread->comms_version,
		.rank = rank,
		.peer = peer,
		.comm = comm,
		.comm_key = comm->key & INT64_MAX,
		.pair = pair,
		.flows = pair ? &pts_flows.peers[peer] : NULL,
	};
	return route;
}
