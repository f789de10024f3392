/* Minor page faults by function for the perf sampler, from a software event that samples them. */
#ifndef PTS_AGENT_PERF_FAULTS_H
#define PTS_AGENT_PERF_FAULTS_H

#include <linux/perf_event.h>

#include "agent/stacks.h"

/* Enough to get out of the C library. The clock copies more, which tells their samples apart. */
#define PTS_FAULT_STACK_BYTES 2048
/* Each thread has an event on each CPU: larger nodes would run out of descriptors. */
#define PTS_FAULT_MAX_CPUS 64

/* Its samples have the layout of the clock's. */
struct perf_event_attr pts_perf_faults_event(const struct perf_event_attr *clock);
/* Logs one sample in thinning, with the weight of all. */
void pts_perf_faults_log(struct pts_stacks *stacks, struct pts_sample *sample, unsigned thinning);

#endif
