/* The examiners that say how long ranks waited, and which chain of work set the run's length. */
#ifndef PTS_ANALYSIS_WAITS_H
#define PTS_ANALYSIS_WAITS_H

#include "analysis/examine.h"

/* Such a call and its rank end at nearly the same time, by different records. */
static inline bool pts_step_never_returned(const struct pts_lane *lane, const struct pts_step *step)
{
	return step->is_unresolved && !lane->rank->finalized &&
	       step->exit + PTS_NS_PER_MS >= lane->rank->end_ns;
}

/* waits, wait_sites and rank_waits. */
extern const struct pts_examiner pts_waits_examiner;
/* critical_path, critical_parts and critical_segments. */
extern const struct pts_examiner pts_critical_path_examiner;

#endif
