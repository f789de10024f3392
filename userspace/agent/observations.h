/* Logs what the BPF programs tell of a thread: its waits for a CPU, its counters, and its charges.
 */
#ifndef PTS_AGENT_OBSERVATIONS_H
#define PTS_AGENT_OBSERVATIONS_H

#include "agent/stacks.h"
#include "bpf/observations.h"

struct pts_observation {
	const struct pts_bpf_head *record;
	size_t size;
	struct pts_process *process;
	int64_t time;
	uint32_t gaps; /* Of enum pts_bpf_gap. */
};

/* For the thread that has the process. */
void pts_observation_log(struct pts_stacks *stacks, const struct pts_observation *observation);

#endif
