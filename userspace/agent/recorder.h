/*
 * Everything that feeds one node log: the processes, their ranks' memory, and the sampler. All of
 * this is for the main thread. A drain has the workers take each process in turn, and waits for
 * them.
 */
#ifndef PTS_AGENT_RECORDER_H
#define PTS_AGENT_RECORDER_H

#include "agent/freeze.h"
#include "agent/pausing.h"
#include "agent/probes.h"
#include "agent/sampler.h"
#include "agent/stats.h"
#include "agent/status.h"
#include "agent/steering.h"
#include "agent/tuning.h"
#include "agent/workers.h"

struct pts_recorder {
	struct pts_node_log log;
	struct pts_series_set series;
	struct pts_stats *stats;
	struct pts_timebase timebase;
	struct pts_processes processes;
	struct pts_task_events tasks;
	struct pts_stacks stacks;
	struct pts_sampler sampler;
	struct pts_costs costs;
	struct pts_steering steering;
	struct pts_freeze freeze;
	struct pts_status_writer status;
	struct pts_pausing pausing;
	struct pts_tuning tuning;
	struct pts_probes *probes;
	struct pts_workers *workers;
	PTS_ARRAY(struct pts_chore) chores;
	cpu_set_t own_cpus;
	struct {
		int64_t start;
		bool is_thorough, flushes;
	} round; /* The current one. */
};

/* Adds to wake_epoll what is readable when a drain is due ahead of time, with NULL as its data. */
PTS_MUST_CHECK int pts_recorder_start(const struct pts_settings *settings, int wake_epoll,
				      struct pts_recorder **out, struct pts_err *err);
void pts_recorder_free(struct pts_recorder *recorder); /* Accepts NULL. */
PTS_DEFINE_DROP(recorder, struct pts_recorder, pts_recorder_free)

/* Records the process from now on, and all that it starts. */
PTS_MUST_CHECK int pts_recorder_follow(struct pts_recorder *recorder, pid_t pid, int pidfd,
				       struct pts_err *err);
/* The same for a process that enters MPI_Init. Does not take memory_fd. */
PTS_MUST_CHECK int pts_recorder_add_rank(struct pts_recorder *recorder, pid_t pid, int pidfd,
					 int memory_fd, int64_t state_tls_offset,
					 struct pts_err *err);
/* For a followed process whose pidfd says that it has ended. */
void pts_recorder_end(struct pts_recorder *recorder, pid_t pid);

/* Ends the record of every process of an attached job, which runs on. */
void pts_recorder_detach(struct pts_recorder *recorder);

void pts_recorder_drain(struct pts_recorder *recorder);
/* Whether a tick may pass without a drain. Each finds the caches cold, so fewer cost less. */
bool pts_recorder_can_wait(const struct pts_recorder *recorder);
/* Marks a rank whose ring of events is filling up. */
void pts_recorder_hear(struct pts_recorder *recorder, pid_t pid);
/* Drains the marked ranks. Where the sampler allows, the others are not disturbed. */
void pts_recorder_relieve(struct pts_recorder *recorder);
/* Once a second: drains and tidies up, and flushes if that is due. */
PTS_MUST_CHECK int pts_recorder_keep_up(struct pts_recorder *recorder, struct pts_err *err);
/* Drains, adds the counts, and writes it all. last marks the log as ended in good order. */
PTS_MUST_CHECK int pts_recorder_flush(struct pts_recorder *recorder, bool last,
				      struct pts_err *err);

#endif
