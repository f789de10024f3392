/* What a replay knows of the ranks and worlds for the whole run, from the merge's tables. */
#ifndef PTS_ANALYSIS_REPLAY_CAST_H
#define PTS_ANALYSIS_REPLAY_CAST_H

#include "analysis/examine.h"

struct pts_cast_rank {
	int32_t world; /* Among the cast's. */
	/* What ptsample cost it: so much for each traced call, and a share of all its time. */
	double call_ns, share;
	double run_share; /* Both together, over the whole run. */
};

struct pts_cast_world {
	int number; /* As in ranks.world. */
	int32_t ranks;
	double wall_ns;	  /* The longest of its ranks'. */
	double run_share; /* The mean of its ranks'. */
};

struct pts_cast {
	const struct pts_model *model;
	PTS_ARRAY(struct pts_cast_rank) ranks; /* Like the model's. */
	PTS_ARRAY(struct pts_cast_world) worlds;
	bool has_nodes; /* Its ranks are on more than one. */
};

/* cast starts as all zeros, and is released after any outcome. */
PTS_MUST_CHECK int pts_cast_read(struct pts_cast *cast, const struct pts_examination *examination,
				 struct pts_err *err);
void pts_cast_release(struct pts_cast *cast);

static inline const struct pts_cast_rank *pts_cast_of(const struct pts_cast *cast,
						      const struct pts_lane *lane)
{
	return &cast->ranks.items[lane->rank - cast->model->ranks.items];
}

#endif
