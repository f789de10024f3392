/*
 * Keeps each thread's books under the timer sampler. Between two readings of its CPU clock, the
 * rest of the wall time was spent off the CPU; CPU time that no sample stands for is the system's.
 */
#ifndef PTS_AGENT_TIMER_THREADS_H
#define PTS_AGENT_TIMER_THREADS_H

#include "agent/stacks.h"

/* The books themselves are in each process's accounts. */
struct pts_timer_threads {
	struct pts_stacks *stacks;
	int64_t period_ns; /* As thinned. */
	unsigned thinning;
};

/* What the threads of the process have done so far is not part of the recording. */
void pts_timer_threads_adopt(struct pts_process *process);
/* Logs a sample, and returns as pts_stacks_record() does. One without weight ends its thread. */
uint64_t pts_timer_threads_sample(struct pts_timer_threads *all, struct pts_sample *sample,
				  int64_t cpu_clock_ns, int64_t sleeps);
/* Asks procfs about threads that have been silent: about all, or only those that matter most. */
void pts_timer_threads_look(struct pts_timer_threads *all, struct pts_process *process, int64_t now,
			    bool at_all);

/* Logs the threads' time off the CPU up to now. */
void pts_timer_threads_pause(struct pts_timer_threads *all, struct pts_process *process);

#endif
