/* Time by key and bin, in a bounded number of rows. The total is always kept. */
#ifndef PTS_REPORTS_HTML_BINNED_H
#define PTS_REPORTS_HTML_BINNED_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct pts_binned_row {
	const void *key; /* NULL for the lightest keys together, if there were too many. */
	size_t bin;	 /* The first of those that the row covers. */
	int64_t ns;
};

/* Set the first two, and leave the rest zero. free(series.rows.items) releases it. */
struct pts_binned {
	size_t most_rows, bins; /* Both above 0. */
	int shift;		/* A row covers 1 << shift bins. */
	PTS_ARRAY(struct pts_binned_row) rows;
};

/* Both are false without memory. */
bool pts_binned_add(struct pts_binned *series, struct pts_binned_row row);
/* Leaves at most most_rows, one for each key and bin. It gives up detail in time before keys. */
bool pts_binned_finish(struct pts_binned *series);

#endif
