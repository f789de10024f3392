/* A set of ranks, read from the profile. */
#ifndef PTS_REPORTS_RANKS_H
#define PTS_REPORTS_RANKS_H

#include <sqlite3.h>

#include "reports/rank_list.h"

struct pts_ranks {
	PTS_ARRAY(int64_t) numbers; /* Ascending. */
};

/* Adds the ranks that sql gives, in ascending order. filter may be NULL. */
PTS_MUST_CHECK int pts_ranks_read(sqlite3 *db, const char *sql, const struct pts_rank_list *filter,
				  struct pts_ranks *ranks, struct pts_err *err);
/* Its place among numbers, or NULL. */
const int64_t *pts_ranks_find(const struct pts_ranks *ranks, int64_t rank);
/* For qsort() on anything that starts with an int64_t rank. */
int pts_ranks_compare(const void *left, const void *right);

#endif
