/*
 * Follows each thread on and off the CPU through perf's records. They carry no MPI state, and an
 * ordinary user gets no sample from the kernel, so both are worked out here.
 */
#ifndef PTS_AGENT_PERF_THREADS_H
#define PTS_AGENT_PERF_THREADS_H

#include "agent/stacks.h"

/* The threads of one process, which are kept in its accounts. */
struct pts_perf_threads {
	struct pts_stacks *stacks;
	struct pts_process *process;
	int64_t period_ns;
	unsigned thinning; /* One sample in so many is logged, with the weight of all. */
};

/* Whom a record is about, where and when. Records come in the order of time. */
struct pts_perf_place {
	pid_t pid, tid;
	int cpu;
	int64_t time;
};

void pts_perf_threads_arrive(struct pts_perf_threads *all, const struct pts_perf_place *place);
void pts_perf_threads_leave(struct pts_perf_threads *all, const struct pts_perf_place *place,
			    bool preempted);
void pts_perf_threads_end(struct pts_perf_threads *all, const struct pts_perf_place *place);
/* Completes and logs a sample that has only its registers and stack. */
void pts_perf_threads_sample(struct pts_perf_threads *all, const struct pts_perf_place *place,
			     struct pts_sample *sample);
/* The CPU's ring had no room for some records, just before place. */
void pts_perf_threads_lose(struct pts_perf_threads *all, const struct pts_perf_place *place);
/* After each drain: takes in the MPI states that the drain of the ranks saw. */
void pts_perf_threads_peek(struct pts_perf_threads *all, int64_t now);
/* The events have been stopped, or started again: no record tells of the time between. */
void pts_perf_threads_pause(struct pts_perf_threads *all, int64_t now);
void pts_perf_threads_resume(struct pts_perf_threads *all, int64_t now);
/* The threads have new events, whose periods have just begun. */
void pts_perf_threads_restart_clocks(struct pts_process *process);
void pts_perf_threads_release_account(void *account);

#endif
