#include "analysis/call_tree_spreads.h"

#include <math.h>
#include <stdlib.h>

bool pts_path_spreads_extend(struct pts_path_spreads *spreads, size_t more)
{
	return PTS_EXTEND(&spreads->ranks_done, more) &&
	       PTS_EXTEND(&spreads->costs, more * PTS_COSTS);
}

static void count_in(struct pts_path_spreads *spreads, int path, size_t index,
		     const double values[PTS_COSTS])
{
	struct pts_cost_spread *costs = &spreads->costs.items[(size_t)path * PTS_COSTS];
	int64_t rank = spreads->paths->ranks.items[index].rank;

	for (int i = 0; i < PTS_COSTS; i++) {
		costs[i].mean += values[i];
		if (!index || values[i] < costs[i].min) {
			costs[i].min = values[i];
			costs[i].min_rank = rank;
		}
		if (!index || values[i] > costs[i].max) {
			costs[i].max = values[i];
			costs[i].max_rank = rank;
		}
	}
	spreads->ranks_done.items[path] = index + 1;
}

/* The first of the ranks that had nothing on the path stands for all of them. */
static void count_absent(struct pts_path_spreads *spreads, int path, size_t until)
{
	static const double nothing[PTS_COSTS];
	size_t first = spreads->ranks_done.items[path];

	if (first < until)
		count_in(spreads, path, first, nothing);
}

void pts_path_spreads_add(struct pts_path_spreads *spreads, int path, size_t index,
			  const double values[PTS_COSTS])
{
	count_absent(spreads, path, index);
	count_in(spreads, path, index, values);
}

void pts_path_spreads_finish(struct pts_path_spreads *spreads, const bool is_measured[PTS_COSTS])
{
	size_t ranks = spreads->paths->ranks.count;

	for (size_t path = 0; path < spreads->ranks_done.count; path++)
		count_absent(spreads, (int)path, ranks);
	for (size_t i = 0; i < spreads->costs.count; i++) {
		struct pts_cost_spread *cost = &spreads->costs.items[i];

		cost->mean /= (double)ranks;
		if (!is_measured[i % PTS_COSTS])
			cost->mean = cost->min = cost->max = NAN;
	}
}

void pts_path_spreads_release(struct pts_path_spreads *spreads)
{
	free(spreads->costs.items);
	free(spreads->ranks_done.items);
}
