/* Holds the sums that were scaled up from a part of the run to what is known of all of it. */
#ifndef PTS_ANALYSIS_SUPERSTEP_TOTALS_H
#define PTS_ANALYSIS_SUPERSTEP_TOTALS_H

#include <sqlite3.h>

#include "analysis/supersteps.h"

/* The rows have their ranks. Returns false without memory. */
PTS_MUST_CHECK bool
pts_supersteps_hold_to_totals(sqlite3 *db, struct pts_superstep_row *const *rows, size_t count);

#endif
