/* Divides the time of a loop of polls between MPI and the program's own work. */
#ifndef PTS_ANALYSIS_SLICE_POLLS_H
#define PTS_ANALYSIS_SLICE_POLLS_H

#include "analysis/slice_ledger.h"

/* All zeros is the start of the run. */
struct pts_polls {
	struct pts_table pollers; /* By lane. */
};

/*
 * For a slice that has just got its steps. Where a loop is mostly work, or ends in nothing, the
 * work becomes the computation before the step. Otherwise it is the step's work_ns.
 */
PTS_MUST_CHECK int pts_polls_divide(struct pts_polls *polls, struct pts_slice *slice,
				    const struct pts_ledger *ledger, struct pts_err *err);
void pts_polls_clear(struct pts_polls *polls);

#endif
