/* Ranks that are gathered under equal texts, and written as ranges. */
#ifndef PTS_REPORTS_RANK_GROUPS_H
#define PTS_REPORTS_RANK_GROUPS_H

#include <stdint.h>
#include <stdio.h>

#include "base/array.h"
#include "base/table.h"

struct pts_rank_set {
	PTS_ARRAY(int) ranks; /* In any order, and any number of times. */
};

/* The value of a table whose keys are the texts. */
struct pts_rank_group {
	struct pts_rank_set members, awaited;
	size_t last_party; /* 1 more than the start of what was last added to awaited. */
	int64_t shortest_ns, oldest_ns;
};

/* False without memory. */
bool pts_rank_set_add(struct pts_rank_set *set, int rank);
/* "rank 3" or "ranks 0-2,4-9", and how many if that is not plain. Sorts them. */
void pts_rank_set_write(struct pts_rank_set *set, bool capital, FILE *out);

/* NULL without memory. */
struct pts_rank_group *pts_rank_groups_add(struct pts_table *groups, const char *text, int rank);
void pts_rank_groups_clear(struct pts_table *groups);

#endif
