/* The process's side of the markers' shared memory, and its link to the agent. All keep errno. */
#ifndef PTS_SHIM_MARKERS_MEMORY_H
#define PTS_SHIM_MARKERS_MEMORY_H

#include <pthread.h>

#include "base/clock.h"
#include "mpi-shim/cycles.h"
#include "mpi-shim/markers/shared.h"

struct pts_markers_memory {
	struct pts_markers_header *header; /* NULL until the agent has it. */
	bool use_cycle_counter;
	bool is_silent;	      /* No agent takes it, or the memory is full. */
	bool is_switched_off; /* By MPI_Pcontrol, which may come before the first marker. */
	pthread_mutex_t lock; /* For all that grows, which is on slow paths only. */
	size_t size, used;
};

extern struct pts_markers_memory pts_markers_memory __attribute__((visibility("hidden")));

static inline uint64_t pts_markers_stamp(void)
{
	return PTS_LIKELY(pts_markers_memory.use_cycle_counter)
		       ? pts_cycles()
		       : (uint64_t)pts_clock_ns(CLOCK_MONOTONIC);
}

/* Has the agent tell the user. name is a number, or PTS_MARKER_NO_NAME. */
static inline void pts_markers_complain(enum pts_marker_trouble trouble, uint32_t name)
{
	if (!PTS_LOAD(pts_markers_memory.header->troubles[trouble]))
		PTS_PUBLISH(pts_markers_memory.header->troubles[trouble], name);
}

/* These need the lock. The first makes the memory and hands it over, unless that is done. */
bool pts_markers_connect(void);
/* A zeroed block, or NULL. The agent sees it after pts_markers_publish(). */
void *pts_markers_add_block(enum pts_marker_block_kind kind, size_t size);
void pts_markers_publish(void);

/* In the child of a fork, which must not write to its parent's memory. */
void pts_markers_forget_memory(void);
/* The same, but the addresses stay valid, and nothing more is recorded. */
void pts_markers_disown_memory(void);

#endif
