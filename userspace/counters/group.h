/* A group's file, as a list of entries. docs/counters.md gives the format. */
#ifndef PTS_COUNTERS_GROUP_H
#define PTS_COUNTERS_GROUP_H

#include <stdio.h>

#include "base/array.h"
#include "counters/plan.h"

#define PTS_LINE_SIZE 200 /* inih's limit. */

enum pts_entry_kind {
	PTS_ENTRY_EVENT,
	PTS_ENTRY_METRIC
};

struct pts_group_entry {
	enum pts_entry_kind kind;
	int line;
	char section[PTS_LINE_SIZE]; /* Names of CPUs, or "" for all. */
	char name[PTS_LINE_SIZE];    /* In formulas. */
	char value[PTS_LINE_SIZE];   /* An event in lower case, or a formula. */
};

/* All zeros is an empty one. */
struct pts_group {
	char description[PTS_LINE_SIZE];
	PTS_ARRAY(struct pts_group_entry) entries;
};

/* Checks the syntax alone. A fault starts with "line N: ". Release the group either way. */
PTS_MUST_CHECK int pts_group_read(FILE *in, struct pts_group *group, struct pts_err *err);
PTS_MUST_CHECK int pts_group_load(const char *path, struct pts_group *group, struct pts_err *err);
/* Adds an event that formulas know by its own name. */
PTS_MUST_CHECK int pts_group_add_event(struct pts_group *group, const char *event,
				       struct pts_err *err);
/* What pts_group_read() takes back, but for the description. */
void pts_group_write(const struct pts_group *group, FILE *out);
void pts_group_release(struct pts_group *group);

#define PTS_SCOPED_GROUP __attribute__((cleanup(pts_group_release))) struct pts_group

#endif
