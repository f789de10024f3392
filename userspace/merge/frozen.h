/* Takes the time in which the job was frozen out of job time. See docs/freeze.md. */
#ifndef PTS_MERGE_FROZEN_H
#define PTS_MERGE_FROZEN_H

#include "merge/model.h"

/* For a model whose clocks are aligned. From then on, pts_node_time() stands still in a freeze. */
PTS_MUST_CHECK int pts_frozen_cut_out(struct pts_model *model, struct pts_err *err);

/* For a sum that ended at time in the node's log: whether it is of the time of a freeze. */
static inline bool pts_frozen_covers(const struct pts_node *node, int64_t time, int64_t duration)
{
	/* The agent ends its intervals just after each edge, so their starts decide. */
	return node->freezes.list.count && duration > 0 &&
	       pts_excisions_have(&node->freezes, pts_add(time, -duration));
}

/* Whether an instant in the node's log has been cut out, as it or another node was frozen. */
static inline bool pts_frozen_at(const struct pts_node *node, int64_t time)
{
	return node->map.cuts &&
	       pts_excisions_have(node->map.cuts, pts_clock_map_align(&node->map, time));
}

/* A sample's job time. One of a rank that ran on while another node was frozen lies in no span. */
static inline int64_t pts_sample_time(const struct pts_node *node, int64_t time)
{
	return pts_frozen_at(node, time) ? -4 * PTS_TIME_LIMIT : pts_node_time(node, time);
}

#endif
