/* What one thread records with. When it ends, the next new thread carries on with the same. */
#ifndef PTS_SHIM_CORE_THREAD_H
#define PTS_SHIM_CORE_THREAD_H

#include "mpi-shim/core/process.h"

struct pts_thread {
	struct pts_shared_thread *shared;
	uintptr_t frame;	/* Where on the stack the current call is; 0 outside MPI. */
	struct pts_map tallies; /* See sites.h. */

	uint64_t head, capacity; /* Of the ring. */
	uint64_t limit;		 /* head may reach it without a look at the agent's progress. */
	uint64_t asked_at;	 /* 1 more than the tail at the last request for a drain. */
	uint32_t tid;
	bool joined; /* See pts_tables_join(). */

	/* See window.h. The first two are values of head. */
	uint64_t open_until, allowed;
	const uint64_t *window; /* The agent's current one. */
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
};

/* Sets up the calling thread. NULL without memory. Keeps errno. */
struct pts_thread *pts_thread_start(void);
/* Makes pairs[index]. False without memory. Keeps errno. */
bool pts_thread_add_pairs(struct pts_thread *thread, size_t index);

/* Adds messages, which may be -1, of size bytes to what was sent to a rank of the world. */
static inline void pts_thread_count_message(struct pts_thread *thread, int peer, int messages,
					    uint64_t bytes)
{
	size_t index = (size_t)peer / PTS_PEERS_PER_BLOCK;

	if ((index >= thread->pair_blocks || !thread->pairs[index]) &&
	    !pts_thread_add_pairs(thread, index))
		return;
	struct pts_shared_pair *pair =
		&thread->pairs[index]->to[(size_t)peer % PTS_PEERS_PER_BLOCK];

	PTS_ADD(pair->messages, messages);
	PTS_ADD(pair->bytes, messages * bytes);
}

#endif
