/*
 * A region may have thousands of visits between two flushes of the counters. The intervals that
 * lie wholly in it count whole. In those that it shares with other code, the untraced calls of a
 * site are divided as its traced ones are, or else as its samples are, or else by time.
 */
#ifndef PTS_MERGE_COUNT_SHARES_H
#define PTS_MERGE_COUNT_SHARES_H

#include "merge/mask.h"

/* All zeros is an empty one. */
struct pts_count_shares {
	struct pts_mask whole, shared; /* Intervals, each with the flush that ends it. */
	double of_time;		       /* The region's share of the shared ones. */
	struct pts_table sites;
};

/* For the rank's mask within window. Release them after a failure too. */
PTS_MUST_CHECK int pts_count_shares_find(struct pts_count_shares *shares,
					 const struct pts_rank *rank, struct pts_span window,
					 struct pts_err *err);
void pts_count_shares_release(struct pts_count_shares *shares);

/* Stands for all sites that send point-to-point messages. */
#define PTS_SENDING_SITES (-1)

/* The region's share of the calls of a site that has no events in the shared intervals. */
double pts_count_share_of(const struct pts_count_shares *shares, int64_t site);

#endif
