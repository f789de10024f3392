/* SQL functions that describe how a figure is spread over ranks. */
#ifndef PTS_REPORTS_SPREAD_H
#define PTS_REPORTS_SPREAD_H

#include "reports/ranks.h"

struct pts_share {
	int64_t rank; /* First, for pts_ranks_compare(). */
	double value; /* NAN if it was not measured. */
};

/* All zeros is an empty one. */
struct pts_spread {
	double sum;
	size_t count;
	struct pts_share min, max;
	struct pts_share latest; /* Not yet among the figures above. */
	size_t present, first_absent;
};

/* Shares come in order of rank, and only from among ranks. */
void pts_spread_add(struct pts_spread *spread, const struct pts_ranks *ranks,
		    struct pts_share share);
/* Completes the figures, by the rules below. False if nothing was measured. */
bool pts_spread_finish(struct pts_spread *spread, const struct pts_ranks *ranks);

/*
 * Defines chosen(rank), and the aggregates of PTS_SPREAD over the chosen ranks. A rank's rows are
 * summed; a rank without rows counts as 0; a rank with only NULL is left out; a tie goes to the
 * lower rank. NULL for ranks removes the functions.
 */
bool pts_spread_define(sqlite3 *db, struct pts_ranks *ranks);

/* Five columns: NAME_mean, NAME_min, NAME_min_rank, NAME_max and NAME_max_rank. */
#define PTS_SPREAD(value, name)                                                                    \
	" rank_mean(rank, " value ") AS " name "_mean,"                                            \
	" rank_min(rank, " value ") AS " name "_min,"                                              \
	" rank_of_min(rank, " value ") AS " name "_min_rank,"                                      \
	" rank_max(rank, " value ") AS " name "_max,"                                              \
	" rank_of_max(rank, " value ") AS " name "_max_rank "

#define PTS_SPREAD_TIME PTS_SPREAD("time_s", "time")

/* The fields for those columns. Text shows the last four only if several is true. */
/* clang-format off */
#define PTS_SPREAD_FIELDS(key, title, style, several)                                              \
	{ key "_mean_s", title, style },                                                           \
	{ key "_min_s", (several) ? "min" : NULL, style },                                         \
	{ key "_min_rank", (several) ? "(rank)" : NULL, PTS_STYLE_HOLDER },                        \
	{ key "_max_s", (several) ? "max" : NULL, style },                                         \
	{ key "_max_rank", (several) ? "(rank)" : NULL, PTS_STYLE_HOLDER }
/* clang-format on */

#endif
