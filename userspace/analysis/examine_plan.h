/* Which parts of a run are examined, and what each stands for. */
#ifndef PTS_ANALYSIS_EXAMINE_PLAN_H
#define PTS_ANALYSIS_EXAMINE_PLAN_H

#include "analysis/examine.h"
#include "merge/excerpt.h"

/* One slice, or several that continue each other. */
struct pts_stretch {
	struct pts_span span;
	double weight;
};

struct pts_itinerary {
	struct pts_span run; /* From the first rank's start to the last one's end, in the window. */
	struct pts_mask recorded; /* The time in which not all ranks were paused. */
	bool has_pauses;
	PTS_ARRAY(struct pts_stretch) stretches; /* In order, and apart. */
	PTS_ARRAY(struct pts_excerpt)
	excerpts;		  /* To be read in place of the logs, if there are any. */
	int64_t events;		  /* About how many there are to read. */
	struct pts_extent extent; /* But for what the slices add. */
};

/* Fills an empty mask with the time in which some MPI rank is recorded. False without memory. */
bool pts_recorded_time(struct pts_mask *mask, const struct pts_model *model,
		       struct pts_span window);

/* itinerary starts as zeros, and needs clearing after a failure too. */
PTS_MUST_CHECK int pts_itinerary_plan(struct pts_itinerary *itinerary,
				      const struct pts_examination *examination,
				      struct pts_err *err);
void pts_itinerary_clear(struct pts_itinerary *itinerary);

#endif
