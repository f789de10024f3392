/* Divides the work on a recording into units, and the units into shares of about equal cost. */
#ifndef PTS_MERGE_PLAN_H
#define PTS_MERGE_PLAN_H

#include "merge/model.h"

struct pts_unit {
	const struct pts_node *node;
	const struct pts_rank *rank; /* NULL for the node as a whole. */
	size_t host;		     /* The index of the host's first log. */
	int64_t cost_before;	     /* Of the units before it, in rows read or their like. */
};

/* The units of a host are adjacent, so that a share reads few logs. */
struct pts_plan {
	PTS_ARRAY(struct pts_unit) units;
	int64_t cost;
};

/* plan starts as all zeros, and is released after any outcome. */
PTS_MUST_CHECK int pts_plan_make(struct pts_plan *plan, const struct pts_model *model,
				 struct pts_err *err);
void pts_plan_release(struct pts_plan *plan);

/* The first unit of a share, which ends where the next begins. share may equal shares. */
size_t pts_plan_start(const struct pts_plan *plan, size_t share, size_t shares);
/* One for each core that this process may use, but none too small to pay for its database. */
size_t pts_plan_local_shares(const struct pts_plan *plan);

#endif
