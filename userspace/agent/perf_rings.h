/* One perf ring buffer for each CPU, shared by all events that are opened through it. */
#ifndef PTS_AGENT_PERF_RINGS_H
#define PTS_AGENT_PERF_RINGS_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"

struct pts_perf_ring {
	int cpu, fd;
	struct perf_event_mmap_page *control;
};

/* All zeros is a set without rings, on which nothing happens. */
struct pts_perf_rings {
	PTS_ARRAY(struct pts_perf_ring) rings;
	PTS_ARRAY(int) events;
	size_t data_size;
};

/* data_size is a power of two. Each ring's fd is readable when it is half full. */
PTS_MUST_CHECK int pts_perf_rings_open(struct pts_perf_rings *rings, size_t data_size,
				       struct pts_err *err);
void pts_perf_rings_release(struct pts_perf_rings *rings);

/* Opens the event on a thread and on all that the thread starts, stamped with CLOCK_MONOTONIC. */
PTS_MUST_CHECK int pts_perf_rings_follow(struct pts_perf_rings *rings, struct perf_event_attr event,
					 pid_t tid, struct pts_err *err);
/* Consumes all records, ring by ring. Each is valid during its call only. */
void pts_perf_rings_drain(struct pts_perf_rings *rings,
			  void (*take)(void *context, const struct perf_event_header *record),
			  void *context);

#endif
