/* What a node is to count, as ptsample-events works it out for the node's own CPU and user. */
#ifndef PTS_COUNTERS_PLAN_H
#define PTS_COUNTERS_PLAN_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "base/error.h"
#include "recording/records.h"

#define PTS_EVENTS_FILE "ptsample-events"
#define PTS_DEFAULT_GROUP "basic"
#define PTS_NO_EVENTS "none"
#define PTS_NO_PMU "the kernel sees no hardware counters"
#define PTS_TIMER_CANNOT_COUNT "the timer sampler reads no counters"

#define PTS_MAX_METRICS 32
#define PTS_MAX_UNITS 64
#define PTS_NAME_SIZE 128
#define PTS_FORMULA_SIZE 768
#define PTS_REQUEST_SIZE 16384
/* Ends the name of an event that is counted for the whole node. */
#define PTS_OF_NODE "@node"

struct pts_planned_event {
	char name[PTS_NAME_SIZE]; /* In lower case. */
	bool of_node;
	struct perf_event_attr attr;
	/* For an event of sysfs: the attr.type of each unit that counts a part of it. */
	uint32_t unit_count, unit_types[PTS_MAX_UNITS];
};

struct pts_planned_metric {
	char name[PTS_NAME_SIZE];
	char formula[PTS_FORMULA_SIZE]; /* Of the names of events, and "seconds". */
};

struct pts_plan {
	size_t event_count, metric_count;
	struct pts_planned_event events[PTS_MAX_COUNTERS];
	struct pts_planned_metric metrics[PTS_MAX_METRICS];
	int64_t switch_ns;  /* What the events add to a context switch. */
	char left_out[512]; /* What cannot be counted here and why, or "". */
};

/* The one message to ptsample-events. */
struct pts_events_question {
	bool is_default; /* Then there is no text. */
	bool is_request; /* Else text is as given to -e. */
	char text[PTS_REQUEST_SIZE];
};

struct pts_events_answer {
	int status;
	struct pts_err err;
	/* All groups in full, for nodes that lack their files: each is a name, a line break, INI.
	 */
	char request[PTS_REQUEST_SIZE];
	struct pts_plan plan;
};

#endif
