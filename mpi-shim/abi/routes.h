/* All that a message to or from one rank of one communicator touches, found with one look-up. */
#ifndef PTS_SHIM_ABI_ROUTES_H
#define PTS_SHIM_ABI_ROUTES_H

#include "mpi-shim/abi/anchors.h"

/* Where a message goes to, or may come from. */
struct pts_envelope {
	MPI_Comm comm;
	int rank, tag;
};

#define PTS_ENVELOPE(comm, rank, tag) ((struct pts_envelope){ comm, rank, tag })

/*
 * NULL if the communicator is unknown, or the rank is no rank of the world. MPI_ANY_SOURCE has a
 * route without pair and flows.
 */
const struct pts_route *pts_route_learn(struct pts_thread *thread, struct pts_route *route,
					uint64_t handle, int rank);

PTS_INLINE struct pts_route *pts_route_slot(struct pts_thread *thread, uint64_t handle, int rank)
{
	return &thread->routes[(rank + handle + (handle >> 6)) % PTS_ROUTES];
}

PTS_INLINE bool pts_route_is_for(const struct pts_route *route, uint64_t handle, int rank)
{
	return PTS_LIKELY(route->comm_handle == handle) && PTS_LIKELY(route->rank == rank) &&
	       PTS_LIKELY(route->comms_version == PTS_LOAD(pts_comms_version));
}

/* The same, from the thread's cache. Safe for any handle and rank; valid until the next look-up. */
PTS_INLINE const struct pts_route *pts_route_find(struct pts_thread *thread, uint64_t handle,
						  int rank)
{
	struct pts_route *route = pts_route_slot(thread, handle, rank);

	if (PTS_LIKELY(pts_route_is_for(route, handle, rank)))
		return route;
	return rank < 0 && rank != MPI_ANY_SOURCE ? NULL
						  : pts_route_learn(thread, route, handle, rank);
}

#endif
