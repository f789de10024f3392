/* Keeps a pass short, however long the run: it then reads evenly spread pieces. */
#ifndef PTS_ANALYSIS_EXAMINE_THIN_H
#define PTS_ANALYSIS_EXAMINE_THIN_H

#include "analysis/examine_plan.h"

/*
 * Gives itinerary its excerpts, of about most events in all, and narrows its stretches to them.
 * window_share is the part of the run's time that the stretches stand for.
 */
PTS_MUST_CHECK int pts_itinerary_thin(struct pts_itinerary *itinerary,
				      const struct pts_model *model, int64_t most,
				      double window_share, struct pts_err *err);

#endif
