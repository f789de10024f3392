/* The critical path's way through one slice, kept in a form that outlives the slice. */
#ifndef PTS_ANALYSIS_CRITICAL_WALK_H
#define PTS_ANALYSIS_CRITICAL_WALK_H

#include "analysis/slice.h"

enum pts_path_role {
	PTS_PATH_PROGRAM,
	PTS_PATH_TRANSFER,
	PTS_PATH_UNRESOLVED /* In a call that may have waited for a partner who is unknown. */
};

/* What some pieces of one rank are made of. */
struct pts_path_mix {
	int32_t rank;
	int32_t first, count; /* In the leg's ingredients. */
	enum pts_path_role role;
	int64_t ns; /* For the leg's owner to add up. */
};

struct pts_path_piece {
	struct pts_span span;
	int32_t mix;
	/* If the path came to this rank at span.from: the call that had waited until then. */
	const struct pts_site *arrival;
};

struct pts_path_leg {
	PTS_ARRAY(struct pts_path_piece) pieces; /* The latest first. They do not overlap. */
	PTS_ARRAY(struct pts_path_mix) mixes;
	PTS_ARRAY(struct pts_ingredient) ingredients;
	double weight;
};

/*
 * Walks back from the call that returned last, within bounds. Earlier legs reach up to covered: it
 * goes on before that only as far as it can follow the path. leg starts as zeros, and is to be
 * released even after a failure.
 */
PTS_MUST_CHECK int pts_path_walk(const struct pts_slice *slice, struct pts_span bounds,
				 int64_t covered, struct pts_path_leg *leg, struct pts_err *err);
void pts_path_leg_release(struct pts_path_leg *leg);

#endif
