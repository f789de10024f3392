/* The times at which some rank's calls are missing, or it is paused. */
#ifndef PTS_ANALYSIS_EXAMINE_GAPS_H
#define PTS_ANALYSIS_EXAMINE_GAPS_H

#include "analysis/examine.h"

/* The window on one side of a rank's gap. */
struct pts_gap_side {
	int64_t calls;
	int64_t reach_ns; /* How far into it the gap's busy phase is taken to go. At least 1. */
};

/* Gaps of several ranks that overlap are one, which has the sides of that with the most calls. */
struct pts_common_gap {
	struct pts_span span;
	int64_t calls;
	struct pts_gap_side before, after;
	bool is_pause; /* It lacks no call that was to be recorded. */
};

struct pts_common_gaps {
	PTS_ARRAY(struct pts_common_gap) all; /* In order. None is empty, or touches another. */
};

/* Those within run. gaps starts as zeros; free its array after a failure too. */
PTS_MUST_CHECK int pts_common_gaps_find(struct pts_common_gaps *gaps,
					const struct pts_examination *examination,
					struct pts_span run, struct pts_err *err);

#endif
