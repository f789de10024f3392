/* The sightings of all lanes, which several threads read side by side. */
#ifndef PTS_ANALYSIS_LOOKOUTS_H
#define PTS_ANALYSIS_LOOKOUTS_H

#include "analysis/sightings.h"

#define PTS_MOST_LOOKOUTS 16

/* All zeros may be opened, and cleared. */
struct pts_lookouts {
	PTS_ARRAY(struct pts_sightings) lanes; /* Parallel to the lanes of the latest slice. */
	const char *unknown;		       /* The namer's PTS_UNKNOWN_CODE. */
	const struct pts_slice *slice;
	size_t count;
	struct pts_lookout {
		struct pts_spotter spotter;
		int rc;
		struct pts_err err;
	} items[PTS_MOST_LOOKOUTS];
};

PTS_MUST_CHECK int pts_lookouts_open(struct pts_lookouts *lookouts,
				     const struct pts_examination *examination,
				     struct pts_err *err);
void pts_lookouts_clear(struct pts_lookouts *lookouts);
/* Reads on, until the feeds of each lane that has steps hold all that they have of its span. */
PTS_MUST_CHECK int pts_lookouts_reach(struct pts_lookouts *lookouts, const struct pts_slice *slice,
				      struct pts_err *err);

/* lane has steps. */
static inline struct pts_span pts_lane_span(const struct pts_lane *lane)
{
	return (struct pts_span){ lane->from, lane->steps.items[lane->steps.count - 1].exit };
}

#endif
