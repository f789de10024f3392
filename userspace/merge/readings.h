/* Streams the series of one node log, in job time and in their metrics' units. */
#ifndef PTS_MERGE_READINGS_H
#define PTS_MERGE_READINGS_H

#include "merge/span.h"
#include "recording/metrics.h"

#define PTS_INSTANCE_SIZE 48

struct pts_logged_series {
	enum pts_metric metric; /* PTS_METRIC_LIMIT for a series to leave out. */
	char instance[PTS_INSTANCE_SIZE];
	uint32_t process;
	const struct pts_rank *rank; /* NULL for the node's own. */
	double capacity;	     /* 0 if unknown. */
	int64_t steps;
	int64_t start_ns;
	double level; /* Before the reading last returned. */
};

struct pts_reading {
	const struct pts_logged_series *series;
	struct pts_span span; /* Over which a counter grew. For a level, an instant. */
	double value;
};

struct pts_readings {
	const struct pts_model *model;
	const struct pts_node *node;
	PTS_ARRAY(struct pts_logged_series) series;
	int64_t handover_ns; /* Until then, another log of the host has the node's own series. */
	struct pts_cursor *cursor;
	struct pts_reading last;
};

/* readings starts as zeros, and is released after any outcome. */
PTS_MUST_CHECK int pts_readings_open(struct pts_readings *readings, const struct pts_model *model,
				     const struct pts_node *node, struct pts_err *err);
void pts_readings_release(struct pts_readings *readings);
/* Returns 1 with the reading in readings->last, 0 at the end, or -errno. */
PTS_MUST_CHECK int pts_readings_next(struct pts_readings *readings, struct pts_err *err);

/* The part of a counter's growth that falls within bounds, if it grew evenly. */
double pts_reading_within(const struct pts_reading *reading, struct pts_span bounds);

/* The rank that a process of this node's log belongs to, or NULL. */
const struct pts_rank *pts_readings_rank(const struct pts_readings *readings, int64_t process);

static inline bool pts_is_same_host(const struct pts_node *a, const struct pts_node *b)
{
	return a->first_of_host == b->first_of_host;
}

#endif
