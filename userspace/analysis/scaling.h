/* How a program scales, from runs on several numbers of ranks. See docs/compare.md. */
#ifndef PTS_ANALYSIS_SCALING_H
#define PTS_ANALYSIS_SCALING_H

#include "analysis/digest.h"

enum pts_scaling_kind {
	PTS_SCALING_UNTOLD,
	PTS_SCALING_STRONG, /* The same problem at every size. */
	PTS_SCALING_WEAK,   /* The same problem for each rank. */
};

/* The runs on one number of ranks, by their medians, against those on the fewest. */
struct pts_size {
	int ranks, runs;
	double parts[PTS_PARTS];
	double shortest_s, longest_s;
	double ideal_s, speedup, efficiency;
	double serial_fraction; /* NAN for the smallest size. */
};

/* At the largest size: of a function on the rank with most of it, of a site on the mean rank. */
struct pts_loss {
	const struct pts_item *item; /* For its names, which are a digest's. */
	double base_s, ideal_s, seconds;
	double lost_s, error_s;
	bool is_within_error;
};

struct pts_scaling {
	enum pts_scaling_kind kind; /* Never untold. */
	double work_growth; /* Of all ranks' computation, from the first size to the last. */
	PTS_ARRAY(struct pts_size) sizes;  /* Ascending; at least two. */
	PTS_ARRAY(struct pts_loss) losses; /* The largest first; those that gain are last. */
};

/* Release the result, which starts as zeros, also after a failure. -EINVAL with only one size. */
PTS_MUST_CHECK int pts_scaling_find(const struct pts_digest *runs, size_t count,
				    enum pts_scaling_kind kind, struct pts_scaling *scaling,
				    struct pts_err *err);
void pts_scaling_release(struct pts_scaling *scaling);

#endif
