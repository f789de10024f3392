/* Communicators, windows and files: who their members are, and what all members call them. */
#ifndef PTS_SHIM_ABI_COMMS_H
#define PTS_SHIM_ABI_COMMS_H

#include "mpi-shim/abi/library.h"
#include "mpi-shim/core/call.h"
#include "mpi-shim/core/tables_lock.h"

struct pts_comm {
	uint32_t id;
	bool announced; /* The agent has been told of it. */
	bool inter;
	int rank, local_size;
	int peers;	     /* The size of the group that ranks in arguments refer to. */
	uint32_t last_state; /* See pts_shared_comm, as for handle and earlier. */
	uint64_t key;
	uint64_t collectives; /* See anchors.h, as for anchored. */
	uint64_t handle;
	struct pts_comm *earlier, *next_spare;
	uint64_t anchored;
	MPI_Group peer_group;
	uint64_t children; /* Collective creations on it so far. */
	unsigned holders;  /* The table, and the requests that are under way. */
	int *world_ranks;  /* Of peers, plus PTS_KNOWN_RANK; 0 until first needed. */
};

#define PTS_KNOWN_RANK 4 /* Lifts every PTS_PEER_* above 0. */

/* Changes whenever a handle loses its meaning. */
extern uint64_t pts_comms_version __attribute__((visibility("hidden")));

/* Takes the group of the world, for good. */
void pts_comms_start(MPI_Group world);
/* Adds the communicators that MPI_Init makes. */
void pts_comms_add_predefined(void);

struct pts_comm *pts_comm_look_up(struct pts_thread *thread, uint64_t handle);
struct pts_comm *pts_comm_discover(MPI_Comm handle);
int pts_comm_translate(struct pts_comm *comm, int rank);

/* NULL if unknown. Safe for any handle, as it does not ask MPI. */
static inline struct pts_comm *pts_comm_find_for(struct pts_thread *thread, uint64_t handle)
{
	if (thread->comm_handle == handle && thread->comms_version == PTS_LOAD(pts_comms_version))
		return thread->comm;
	return pts_comm_look_up(thread, handle);
}

static inline struct pts_comm *pts_comm_find(const struct pts_call *call, uint64_t handle)
{
	return pts_comm_find_for(call->thread, handle);
}

/* For a handle that MPI has just accepted. NULL without memory. */
static inline struct pts_comm *pts_comm_of(const struct pts_call *call, MPI_Comm handle)
{
	struct pts_comm *comm = pts_comm_find(call, PTS_HANDLE(handle));

	return comm ? comm : pts_comm_discover(handle);
}

/* A rank of the world, or PTS_PEER_*. Accepts any rank, and a NULL comm. */
static inline int pts_comm_world_rank(struct pts_comm *comm, int rank)
{
	if (!comm || rank < 0 || rank >= comm->peers)
		return rank == MPI_ANY_SOURCE ? PTS_PEER_ANY : PTS_PEER_NONE;
	int known = PTS_LOAD(comm->world_ranks[rank]);

	return known ? known - PTS_KNOWN_RANK : pts_comm_translate(comm, rank);
}

/* The same without asking MPI: a negative number if the rank has not been translated yet. */
static inline int pts_comm_known_world_rank(const struct pts_comm *comm, int rank)
{
	if (rank < 0 || rank >= comm->peers)
		return PTS_PEER_NONE;
	return PTS_LOAD(comm->world_ranks[rank]) - PTS_KNOWN_RANK;
}

/* Both accept NULL and need the lock. The second is true if the caller must destroy comm. */
static inline void pts_comm_hold(struct pts_comm *comm)
{
	if (comm)
		comm->holders++;
}

static inline bool pts_comm_let_go(struct pts_comm *comm)
{
	return comm && !--comm->holders;
}

void pts_comm_destroy(struct pts_comm *comm); /* Without the lock. */

/* For a call that is collective over parent. made may be MPI_COMM_NULL. */
void pts_comm_add_child(struct pts_comm *parent, MPI_Comm made);
/* For a window, a file or an unfinished duplicate: it has the members of parent_handle. */
void pts_comm_add_twin(struct pts_comm *parent, MPI_Comm parent_handle, uint64_t handle);
/* For a communicator whose members have no parent in common. */
struct pts_comm *pts_comm_add_by_members(MPI_Comm made, uint64_t tag);

/* Freeing has two steps, because another thread may get the same handle before the call returns. */
struct pts_comm *pts_comm_begin_free(uint64_t handle);
void pts_comm_end_free(struct pts_comm *comm, uint64_t handle, bool freed);

#endif
