/* What changed from one run to another, by function and by MPI site. */
#ifndef PTS_ANALYSIS_DIFFERENCE_H
#define PTS_ANALYSIS_DIFFERENCE_H

#include "analysis/digest.h"

/* After less before. NAN if either was not measured. */
struct pts_shift {
	double seconds, error;
	bool is_within_error;
};

struct pts_change {
	/* Their names are the digests'. One that its run does not have has none. */
	struct pts_item before, after;
	struct pts_shift mean, most;
};

/* Functions first; then by how much either time has moved, the most first. Free list.items. */
struct pts_changes {
	PTS_ARRAY(struct pts_change) list;
};

PTS_MUST_CHECK int pts_changes_find(const struct pts_digest *before, const struct pts_digest *after,
				    struct pts_changes *changes, struct pts_err *err);

/* The one of the two that has names; the later if both have. */
static inline const struct pts_item *pts_change_item(const struct pts_change *change)
{
	return change->after.function ? &change->after : &change->before;
}

/* By which the list is ordered, in seconds. */
double pts_change_size(const struct pts_change *change);

#endif
