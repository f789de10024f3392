/* What the collectors of node statistics share: their files in /proc and /sys, and their series. */
#ifndef PTS_AGENT_STATS_SOURCE_H
#define PTS_AGENT_STATS_SOURCE_H

#include <sys/types.h>

#include "agent/series.h"
#include "base/array.h"

struct pts_stats_source {
	const char *root; /* Put before every path: "" but in tests. */
	struct pts_series_set *series;
	int64_t now; /* On CLOCK_MONOTONIC. */
	struct pts_table files, interfaces;
	int64_t sent, received; /* By the node, since the first reading. */
	PTS_ARRAY(char) text;
	char cgroup[1024]; /* The folder of the memory cgroup that is watched, or "". */
	int64_t cgroup_limit;
	bool cgroup_is_unified;
	char quota_cgroup[1024]; /* The same for the cgroup with the lowest CPU quota. */
	double quota_cpus;
};

void pts_stats_source_release(struct pts_stats_source *source);

/*
 * A file's text, valid until the next call; "" if it cannot be read. Opening costs more than
 * reading, so the file stays open, and one that is missing is not asked for again.
 */
PTS_PRINTF(2, 3) const char *pts_stats_read(struct pts_stats_source *source, const char *path, ...);
/* The same for a file that is seldom read. */
PTS_PRINTF(2, 3)
const char *pts_stats_read_once(struct pts_stats_source *source, const char *path, ...);
/* The names in a folder as of the first call, each ended by a NUL, and then an empty one. */
PTS_PRINTF(2, 3) const char *pts_stats_list(struct pts_stats_source *source, const char *path, ...);
/* Closes the files whose paths start so. */
PTS_PRINTF(2, 3) void pts_stats_close(struct pts_stats_source *source, const char *prefix, ...);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first arguments are names being declared. */
#define PTS_EACH_NAME(name, list) for (const char *name = list; *name; name += strlen(name) + 1)
#define PTS_EACH_LINE(line, text) for (const char *line = text; *line; line = pts_next_line(line))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const char *pts_next_line(const char *line)
{
	const char *end = strchrnul(line, '\n');

	return *end ? end + 1 : end;
}

/* Takes count fields that blanks divide from one line, as numbers; those that it lacks are -1. */
void pts_stats_numbers(const char *line, int64_t *numbers, size_t count);
/* The first number on the first line that starts with key, or -1. */
int64_t pts_stats_field(const char *text, const char *key);
/* What follows the name in the stat file of a process, starting with its state; or "". */
const char *pts_stats_after_name(const char *stat);

/* Puts value times scale into a series of the node, unless value is negative: not known. */
void pts_stats_put(struct pts_stats_source *source, enum pts_metric metric, const char *instance,
		   int64_t value, int64_t scale);
/* Sets the capacity of a series of the node, if it is known. */
void pts_stats_limit(struct pts_stats_source *source, enum pts_metric metric, const char *instance,
		     int64_t capacity);

#endif
