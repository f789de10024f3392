/* Keeps the table of processes true to the kernel's record of forks, execs, mappings and exits. */
#ifndef PTS_AGENT_TASK_EVENTS_H
#define PTS_AGENT_TASK_EVENTS_H

#include "agent/perf_rings.h"
#include "agent/processes.h"

struct pts_task_event {
	int64_t time;
	size_t arrival; /* Keeps the order of events with one time. */
	struct perf_event_header *record;
};

struct pts_task_events {
	struct pts_processes *processes;
	struct pts_perf_rings rings;
	int64_t kernel_clock_offset; /* From the kernel's stamps to the log's time. */
	int64_t known_until;	     /* All events before it have been applied. */
	int64_t latest_fork;	     /* Of those. */
	PTS_ARRAY(struct pts_task_event) pending;
	size_t arrivals;
	bool lost;
};

/* After a failure the other functions may still be called, and do nothing. */
PTS_MUST_CHECK int pts_task_events_open(struct pts_task_events *events, struct pts_err *err);
void pts_task_events_release(struct pts_task_events *events);

/* Without the kernel's records, procfs has to be polled. */
static inline bool pts_task_events_are_open(const struct pts_task_events *events)
{
	return events->rings.rings.count;
}

/* Follows each thread that the process has, and whatever they start. */
PTS_MUST_CHECK int pts_task_events_follow(struct pts_task_events *events,
					  const struct pts_process *process, struct pts_err *err);
/* Does nothing if the table is already true up to time. */
void pts_task_events_catch_up(struct pts_task_events *events, int64_t time);
/* True if no thread has started since then, and no record waits that could tell of one. */
static inline bool pts_task_events_are_quiet(const struct pts_task_events *events, int64_t since)
{
	return events->latest_fork < since && !events->pending.count &&
	       !pts_perf_rings_have_unread(&events->rings);
}

#endif
