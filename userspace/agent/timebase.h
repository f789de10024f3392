/* Converts the shim's stamps to the log's time. One mapping serves all ranks, so order is kept. */
#ifndef PTS_AGENT_TIMEBASE_H
#define PTS_AGENT_TIMEBASE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PTS_TIMEBASE_ANCHORS 1024

struct pts_anchor {
	uint64_t cycles;
	int64_t ns;
};

struct pts_timebase {
	bool use_cycle_counter;
	struct pts_anchor anchors[PTS_TIMEBASE_ANCHORS]; /* Oldest first; thinned when full. */
	size_t count;
	size_t latest_used;
	pthread_mutex_t lock;
};

void pts_timebase_init(struct pts_timebase *timebase);
/* Accepts any stamp up to the present, from any thread. */
int64_t pts_timebase_to_ns(struct pts_timebase *timebase, uint64_t stamp);
/* The present, as the shim would stamp it. */
uint64_t pts_timebase_stamp(const struct pts_timebase *timebase);
/* On average since the agent started. From any thread. */
double pts_timebase_ns_per_stamp(struct pts_timebase *timebase);

/* The time between two anchors. All zeros is one without stamps. */
struct pts_stretch {
	struct pts_anchor from;
	uint64_t cycles;
	double ns_per_cycle;
};

/* The one that this thread used last, with which it can convert further stamps on its own. */
struct pts_stretch pts_timebase_latest_stretch(const struct pts_timebase *timebase);

static inline bool pts_stretch_has(const struct pts_stretch *stretch, uint64_t stamp)
{
	return stamp - stretch->from.cycles < stretch->cycles;
}

static inline int64_t pts_stretch_to_ns(const struct pts_stretch *stretch, uint64_t stamp)
{
	return stretch->from.ns +
	       (int64_t)((double)(int64_t)(stamp - stretch->from.cycles) * stretch->ns_per_cycle);
}

#endif
