/* The least, mean and most over ranks of each call path's costs. */
#ifndef PTS_ANALYSIS_CALL_TREE_SPREADS_H
#define PTS_ANALYSIS_CALL_TREE_SPREADS_H

#include "analysis/call_paths.h"

/* With all but paths zero, it is an empty one. */
struct pts_path_spreads {
	const struct pts_call_paths *paths;
	PTS_ARRAY(struct pts_cost_spread) costs; /* PTS_COSTS for each path. */
	PTS_ARRAY(size_t) ranks_done;		 /* By path: up to the last rank that had costs. */
};

/* Makes room for more paths. Returns false without memory. */
PTS_MUST_CHECK bool pts_path_spreads_extend(struct pts_path_spreads *spreads, size_t more);
/* Counts in the values of the index-th rank. Ranks come in order, and may leave a path out. */
void pts_path_spreads_add(struct pts_path_spreads *spreads, int path, size_t index,
			  const double values[PTS_COSTS]);
/* Until this, the means are sums. */
void pts_path_spreads_finish(struct pts_path_spreads *spreads, const bool is_measured[PTS_COSTS]);
void pts_path_spreads_release(struct pts_path_spreads *spreads);

#endif
