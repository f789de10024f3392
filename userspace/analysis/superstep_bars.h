/* The single supersteps along the time axis. Past a limit, short neighbours share a bar. */
#ifndef PTS_ANALYSIS_SUPERSTEP_BARS_H
#define PTS_ANALYSIS_SUPERSTEP_BARS_H

#include "analysis/supersteps.h"
#include "merge/database.h"

#define PTS_MOST_BARS 1000

struct pts_superstep_bar {
	struct pts_superstep sum;
	int64_t supersteps;
	bool is_mixed; /* They are of several rows. */
};

/* All zeros is an empty one. */
struct pts_superstep_bars {
	struct pts_superstep_bar items[PTS_MOST_BARS];
	size_t count;
	double width_ns; /* Neighbours that last no longer together are joined. */
};

void pts_superstep_bars_add(struct pts_superstep_bars *bars, const struct pts_superstep *superstep);
/* Fills superstep_bars, once the rows have their numbers. */
void pts_superstep_bars_write(struct pts_superstep_bars *bars, struct pts_db *db);

#endif
