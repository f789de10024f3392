/* Charges each wait to the rank that caused it, through chains of waits. It fills root_causes. */
#ifndef PTS_ANALYSIS_ROOT_CAUSES_H
#define PTS_ANALYSIS_ROOT_CAUSES_H

#include "analysis/examine.h"

extern const struct pts_examiner pts_root_causes_examiner;

#endif
