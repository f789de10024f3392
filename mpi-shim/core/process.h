/* The recording of this process: its shared memory, its link to the agent and its clock. */
#ifndef PTS_SHIM_CORE_PROCESS_H
#define PTS_SHIM_CORE_PROCESS_H

#include <pthread.h>

#include "base/clock.h"
#include "mpi-shim/connect.h"
#include "mpi-shim/core/map.h"
#include "mpi-shim/cycles.h"
#include "mpi-shim/shared.h"

#define PTS_NO_WINDOW UINT64_MAX

struct pts_process {
	union {
		struct {
			bool silent; /* Calls only pass through. */
			bool is_off; /* By MPI_Pcontrol. */
		};
		uint16_t is_unusual; /* Tests both in one instruction. */
	};
	bool connected;
	bool use_cycle_counter;
	enum pts_trace_mode trace_mode;
	struct pts_descriptor link;

	/* See window.h. */
	bool skipped;		   /* Some thread has left a call out since the last gap ended. */
	bool open_receives_untold; /* At the end of that gap. */
	bool lost_calls;	   /* Since then too, and not by choice. */
	uint64_t gaps;		   /* Ended so far. */
	uint64_t first_allowance, drawn;
	uint64_t shut_in; /* The last of the agent's windows in which tracing stopped. */

	/* See switch.h. */
	uint64_t switch_count; /* Odd while recording is off. */
	struct pts_shared_switches *switches;

	pthread_mutex_t lock; /* For what follows, all of which grows on slow paths only. */
	struct pts_descriptor memory;
	struct pts_shared_header *header;
	size_t size, used;
	size_t rings;
	struct pts_map sites;
	struct {
		char *next;
		size_t left, taken;
	} shown; /* See shown.h. */
	struct pts_thread *spare_threads;
};

extern struct pts_process pts_process __attribute__((visibility("hidden")));

static inline uint64_t pts_stamp(void)
{
	return PTS_LIKELY(pts_process.use_cycle_counter) ? pts_cycles()
							 : (uint64_t)pts_clock_ns(CLOCK_MONOTONIC);
}

/* Introduces the process to the agent, once; if that fails it falls silent. Keeps errno. */
void pts_process_connect(void);
/* Has the agent say that the counts are short. */
void pts_process_lacks_memory(void);

/* These need the lock. The first makes the shared memory, unless it is there. */
bool pts_process_map_memory(void);
/* A zeroed block, or NULL. The agent sees it after pts_process_publish_blocks(). */
void *pts_process_add_block(enum pts_block_kind kind, size_t size);
void pts_process_publish_blocks(void);

#endif
