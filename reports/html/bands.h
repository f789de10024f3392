/*
 * The page's level of detail in ranks. A band is one rank, or in a large job several neighbours
 * whose figures are summed. A rank that stands out always has a band of its own.
 */
#ifndef PTS_REPORTS_HTML_BANDS_H
#define PTS_REPORTS_HTML_BANDS_H

#include "reports/scope.h"

#define PTS_MOST_BANDS 512

struct pts_band {
	size_t first, count; /* Places among the scope's ranks. */
	bool is_outlier;
};

struct pts_bands {
	const struct pts_scope *scope;
	size_t count;
	struct pts_band items[PTS_MOST_BANDS];
};

/* Until the release, SQL has band(rank), which is NULL for a rank that was not chosen. */
PTS_MUST_CHECK int pts_bands_choose(struct pts_bands *bands, const struct pts_scope *scope,
				    struct pts_err *err);
void pts_bands_release(struct pts_bands *bands);
/* -1 for a rank that was not chosen. */
int pts_bands_find(const struct pts_bands *bands, int64_t rank);

#endif
