/* When TCP connections of the job stood still until a segment was sent again. */
#ifndef PTS_ANALYSIS_STANDSTILLS_H
#define PTS_ANALYSIS_STANDSTILLS_H

#include "analysis/examine.h"

struct pts_standstill {
	struct pts_span span; /* It ended somewhere in here. */
	int64_t ns;
	int rank; /* The sender. */
	const char *interface;
};

struct pts_standstills {
	PTS_ARRAY(struct pts_standstill) list; /* By span.to. */
};

/* Free out->list.items, after a failure too. */
PTS_MUST_CHECK int pts_standstills_load(const struct pts_examination *examination,
					struct pts_standstills *out, struct pts_err *err);
/*
 * The longest that can have held the call up during span: one of its own rank or of a partner.
 * It is the receiver who waits for a lost segment. NULL if there is none.
 */
const struct pts_standstill *pts_standstill_of(const struct pts_standstills *standstills,
					       const struct pts_slice *slice,
					       const struct pts_lane *lane,
					       const struct pts_step *step, struct pts_span span);

#endif
