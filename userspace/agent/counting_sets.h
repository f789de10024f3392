/*
 * A thread's events in sets, each of which a clock of its own reads into a small ring.
 *
 * The perf sampler's clock cannot do that: threads inherit it, which before Linux 6.12 rules out
 * reading with a sample, and it would stand still while its events wait for the counters.
 */
#ifndef PTS_AGENT_COUNTING_SETS_H
#define PTS_AGENT_COUNTING_SETS_H

#include <sys/types.h>

#include "counters/plan.h"
#include "counters/scaling.h"

/* A set runs whole or not at all. So many fit any core, even beside the kernel's watchdog. */
#define PTS_EVENTS_PER_SET 4

struct pts_counting_set {
	int clock;
	struct perf_event_mmap_page *ring;
	size_t first, count; /* Of the thread's events. */
};

/* All zeros is an empty one. */
struct pts_counting_sets {
	struct pts_counting_set sets[PTS_MAX_COUNTERS / PTS_EVENTS_PER_SET];
	size_t count, ring_size;
	uint64_t period_ns;
};

/* Adds the thread's next event, and returns its descriptor or -errno. Set period_ns first. */
int pts_counting_sets_add(struct pts_counting_sets *all, const struct perf_event_attr *event,
			  pid_t tid);
void pts_counting_sets_start(const struct pts_counting_sets *all);
void pts_counting_sets_pace(struct pts_counting_sets *all, uint64_t period_ns);
/* Updates totals from the readings up to until, on the kernel's clock. Returns their number. */
int pts_counting_sets_read(const struct pts_counting_sets *all, int64_t until,
			   struct pts_event_totals *totals);
void pts_counting_sets_release(struct pts_counting_sets *all);

#endif
