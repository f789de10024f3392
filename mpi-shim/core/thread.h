/* What one thread records with. When it ends, the next new thread carries on with the same. */
#ifndef PTS_SHIM_CORE_THREAD_H
#define PTS_SHIM_CORE_THREAD_H

#include "mpi-shim/core/process.h"

#define PTS_RECENT_SITES 256
#define PTS_ROUTES 64
#define PTS_HABITS 128

/* What a call needs of a site of the program's own, without following a pointer. */
struct pts_recent_site {
	uint64_t key;
	uint64_t state;
	struct pts_shared_totals *totals;
	struct pts_tally *tally;
};

/* See abi/routes.h. The first three are its key. */
struct pts_route {
	uint64_t comm_handle, comms_version;
	int rank, peer;
	struct pts_comm *comm;
	uint64_t comm_key; /* As in the log. */
	struct pts_shared_pair *pair;
	struct pts_peer_flows *flows;
	uint64_t unused; /* A power of two is quicker to index. */
};

/* See abi/habits.h. The first six are its key. */
struct pts_habit {
	uintptr_t return_address;
	uint32_t name;
	int rank;
	uint64_t comm_handle, comms_version, type_handle;
	uint64_t type_size, state, comm_key;
	struct pts_thread *thread;
	struct pts_shared_thread *shared;
	struct pts_shared_totals *totals;
	struct pts_shared_pair *pair;
	struct pts_flow *flow;
	/* Of the last message. */
	int tag;
	uint32_t hash;
	uint64_t bytes, *same_size;
};

struct pts_thread {
	struct pts_shared_thread *shared;
	uintptr_t frame;	/* Where on the stack the current call is; 0 outside MPI. */
	struct pts_map tallies; /* See sites.h. */

	uint64_t head, capacity; /* Of the ring. */
	uint64_t limit;		 /* head may reach it without a look at the agent's progress. */
	uint64_t asked_at;	 /* 1 more than the tail at the last request for a drain. */
	uint32_t tid;
	bool joined; /* See pts_tables_join(). */

	/* See window.h. The first is a value of head. */
	uint64_t allowed;
	const uint64_t *window; /* The agent's current one, or pts_process.switch_count. */
	uint64_t shut_in;	/* The window in which it only counts, or PTS_NO_WINDOW. */
	uint64_t gap_step;	/* 0 if nothing is traced, so that there are no gaps either. */

	struct pts_shared_pairs **pairs; /* By peer / PTS_PEERS_PER_BLOCK. */
	size_t pair_blocks;

	void *scratch; /* For long arrays of requests. NULL while a call has borrowed it. */
	size_t scratch_size;

	/* The communicator used last, valid while comms_version is current. */
	uint64_t comm_handle, comms_version;
	struct pts_comm *comm;

	struct pts_thread *next_spare;

	struct pts_recent_site recent_sites[PTS_RECENT_SITES]; /* By return address. */
	struct pts_route routes[PTS_ROUTES];
	struct pts_habit habits[PTS_HABITS];

	/* Take the counts while recording is off, and are never read. */
	struct pts_shared_totals unrecorded_totals;
	struct pts_shared_pair unrecorded_pair;
};

/* Sets up the calling thread. NULL without memory. Keeps errno. */
struct pts_thread *pts_thread_start(void);
/* What the thread has sent to a rank of the world. NULL without memory. Keeps errno. */
struct pts_shared_pair *pts_thread_pair(struct pts_thread *thread, int peer);

/* messages is 1, or -1 for a send that was cancelled. */
static inline void pts_pair_add(struct pts_shared_pair *pair, int messages, uint64_t bytes)
{
	PTS_ADD(pair->messages, messages);
	PTS_ADD(pair->bytes, messages * bytes);
}

#endif
