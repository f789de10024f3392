/* Opens planned events, with the caller's own rights. */
#ifndef PTS_COUNTERS_PERF_EVENTS_H
#define PTS_COUNTERS_PERF_EVENTS_H

#include <sched.h>

#include "counters/plan.h"

/* As perf_event_open(), stamped with CLOCK_MONOTONIC. Returns a descriptor or -errno. */
int pts_perf_events_open(struct perf_event_attr attr, pid_t tid, int cpu, int leader);
/* Opens it on the caller, or on a CPU if it is of the node, and closes it. Returns 0 or -errno. */
int pts_perf_events_try(const struct pts_planned_event *event);
/* Where an event of the node is to be opened: on one CPU of each unit that counts it. */
void pts_perf_events_cpus(const struct pts_planned_event *event, cpu_set_t *out);
bool pts_perf_events_lack_pmu(void);

#endif
