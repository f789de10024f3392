/*
 * Values over time, for the node or one of its processes. They end up in node_series, and in
 * node_totals or rank_totals. Only for the agent's main thread.
 */
#ifndef PTS_AGENT_SERIES_H
#define PTS_AGENT_SERIES_H

#include "base/table.h"
#include "recording/metrics.h"
#include "recording/writer.h"

/* All zeros but for the writer is an empty one. */
struct pts_series_set {
	struct pts_writer *writer;
	struct pts_table series, lacks;
	int64_t last_id, readings;
};

struct pts_series;

void pts_series_release(struct pts_series_set *set);
/* Frees the series of a process that has ended. Its levels fall to 0. */
void pts_series_forget(struct pts_series_set *set, uint32_t process);

/*
 * Finds or adds one. instance may be "", and is cut at 47 bytes. process is a number in the log, or
 * 0 for the node. Gives NULL without memory, which the functions below accept.
 */
struct pts_series *pts_series_of(struct pts_series_set *set, enum pts_metric metric,
				 const char *instance, uint32_t process);

/*
 * Times are on CLOCK_MONOTONIC, and values in the metric's steps. What is unchanged is not logged.
 *
 * Gives a level, or a counter's running total. A counter's first value is only its starting point,
 * and so is one that is lower than the one before.
 */
void pts_series_put(struct pts_series *series, int64_t time, int64_t value);
/* For a counter without a running total: it grew by amount between from and to. */
void pts_series_add(struct pts_series *series, int64_t from, int64_t to, int64_t amount);
/* The most that a level can be, or that a counter can grow in a second. The last one holds. */
void pts_series_limit(struct pts_series *series, int64_t time, int64_t capacity);

/* In the metric's unit. */
struct pts_series_glance {
	enum pts_metric metric;
	uint32_t process;
	const char *instance;
	double level, capacity;
	double rate; /* Its growth in a second, over the readings since the last glance that had
			any. */
};

/* Shows each series that has been read twice, or is a level. */
void pts_series_glance(struct pts_series_set *set, int64_t now,
		       void (*see)(void *context, const struct pts_series_glance *series),
		       void *context);

/* Says once, for the table unmeasured, why a subject such as "InfiniBand" has no figures. */
PTS_PRINTF(3, 4)
void pts_series_lack(struct pts_series_set *set, const char *subject, const char *format, ...);

#endif
