/* The examiners that say how long ranks waited, and which chain of work set the run's length. */
#ifndef PTS_ANALYSIS_WAITS_H
#define PTS_ANALYSIS_WAITS_H

#include "analysis/examine.h"

/* waits, wait_sites and rank_waits. */
extern const struct pts_examiner pts_waits_examiner;
/* critical_path, critical_parts and critical_segments. */
extern const struct pts_examiner pts_critical_path_examiner;

#endif
