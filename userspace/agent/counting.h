/*
 * Counts the events of -e, or the default ones, on each thread of the job, and gives each sample
 * what its thread has counted since the one before. Every function accepts NULL for counting.
 */
#ifndef PTS_AGENT_COUNTING_H
#define PTS_AGENT_COUNTING_H

#include "agent/series.h"
#include "agent/settings.h"
#include "agent/stacks.h"
#include "agent/task_events.h"
#include "counters/scaling.h"
#include "loader/protocol.h"

/* A sampler that reads the events itself. Without one, they are read by clocks of their own. */
struct pts_counting_reader {
	/* With fd -1, lets go of the slot. */
	int (*hand_over)(void *self, struct pts_loader_count place, int fd, struct pts_err *err);
	void *self;
};

/* Before the sampler starts. NULL without memory. */
struct pts_counting *pts_counting_plan(const struct pts_settings *settings, int64_t interrupt_ns);
uint32_t pts_counting_per_thread(const struct pts_counting *counting);
/* By its index in a pts_counted_row. NULL past the last. */
const char *pts_counting_name(const struct pts_counting *counting, size_t index);
/* What the events add to each context switch of a thread. */
int64_t pts_counting_switch_ns(const struct pts_counting *counting);
/* False while threads are starting: one is not counted until a drain has opened its events. */
bool pts_counting_can_wait(const struct pts_counting *counting,
			   const struct pts_task_events *tasks);
void pts_counting_read_by(struct pts_counting *counting, struct pts_counting_reader reader);
/* Once there is a log. Logs what is counted; or why nothing is, and then frees *counting. */
void pts_counting_begin(struct pts_counting **counting, bool can_count, struct pts_node_log *log,
			struct pts_series_set *series);
void pts_counting_free(struct pts_counting *counting, struct pts_processes *all);
/* Logs the events of the whole node. */
void pts_counting_flush(struct pts_counting *counting);

/* The rest is for the thread that has the process. */

/* Starts on the first thread now. Any other starts when its first sample is drained. */
void pts_counting_follow(struct pts_counting *counting, struct pts_process *process);
/* From the reader, before the sample: one for each event of the thread. */
void pts_counting_take(const struct pts_counting *counting, struct pts_process *process, pid_t tid,
		       const struct pts_event_totals *totals);
void pts_counting_charge(struct pts_counting *counting, struct pts_process *process,
			 const struct pts_sample_row *sample);
/* Closes the events of ended threads. All samples from before drained have been charged. */
void pts_counting_tidy(struct pts_counting *counting, struct pts_process *process, int64_t drained);

/* For a sample that is not logged: neither is what its thread has counted up to it. */
void pts_counting_discard(struct pts_counting *counting, struct pts_process *process,
			  const struct pts_sample_row *sample);

#endif
