/* What the recorder asks of a sampler, and the choice of one. */
#ifndef PTS_AGENT_SAMPLER_H
#define PTS_AGENT_SAMPLER_H

#include "agent/costs.h"
#include "agent/stacks.h"
#include "agent/task_events.h"

/* What the pointers lead to outlives the sampler. */
struct pts_sampler_context {
	const char *job;
	int rate_hz;
	int wake_epoll;
	struct pts_task_events *tasks;
	struct pts_stacks *stacks; /* Its log cannot be written before the first drain. */
	struct pts_costs *costs;
};

/* A process that is to be sampled with all that it starts. */
struct pts_followed {
	struct pts_process *process;
	bool is_new; /* Else it has been followed before, or descends from one that has. */
	int pidfd;
	int64_t state_tls_offset; /* 0 for a process that is no rank. */
};

/*
 * A drain is collect(), then drain() for each process, in parallel on the workers, then settle().
 * All but drain() run on the main thread, while no worker does.
 */
struct pts_sampler_kind {
	const char *name;
	bool needs_call_history, needs_every_process;
	bool reads_counters;
	bool sees_other_processes; /* Else the node statistics must name them. */
	/* Gives its state in *self, which stop() must get even after a failure. */
	int (*start)(const struct pts_sampler_context *context, void **self, struct pts_err *err);
	void (*stop)(void *self);
	int (*follow)(void *self, const struct pts_followed *followed, struct pts_err *err);
	/* Delivers the records up to now to their processes, and takes those about no process. */
	void (*collect)(void *self, int64_t now);
	/*
	 * Takes the process's inbox. Its rank has been drained since the instant now. thorough is
	 * set about once a second; at other times a process is left out unless it is a rank, has an
	 * inbox, or the sampler needs_every_process.
	 */
	void (*drain)(void *self, struct pts_process *process, int64_t now, bool thorough);
	/* The delivered records are no longer needed. */
	void (*settle)(void *self, int64_t now);
	/* Before each drain. From now on a sample stands for factor periods; factor never falls. */
	void (*thin)(void *self, unsigned factor);
	/* Between drains. While the node is paused, it costs as little as it can. */
	void (*pause)(void *self, bool is_paused);
	/* Just after a drain. As a pts_action, it may leave a remark in said. */
	int (*set_rate)(void *self, int rate_hz, struct pts_err *said);
	/* About once a second, after a drain. May be NULL. */
	void (*tidy)(void *self, int64_t now);
	/* Whether its records can wait for several ticks. NULL if they never can. */
	bool (*can_wait)(void *self);
	/* Before the last drain. May be NULL. */
	void (*conclude)(void *self);
	/* Before the log is written: adds what it has held back. May be NULL. */
	void (*flush)(void *self);
};

extern const struct pts_sampler_kind pts_ebpf_sampler, pts_perf_sampler, pts_timer_sampler;

/* All zeros is a stopped one. */
struct pts_sampler {
	const struct pts_sampler_kind *kind;
	void *self;
};

/* Opens context->tasks too, if the kernel allows. "auto" takes the best sampler that starts. */
PTS_MUST_CHECK int pts_sampler_start(enum pts_sampler_choice choice,
				     const struct pts_sampler_context *context,
				     struct pts_sampler *out, struct pts_err *err);
void pts_sampler_stop(struct pts_sampler *sampler);

/* Has a drain come ahead of time whenever fd becomes readable. */
PTS_MUST_CHECK int pts_sampler_wake_on(const struct pts_sampler_context *context, int fd,
				       struct pts_err *err);

#endif
