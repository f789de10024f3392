/* Cuts the oldest calls off the ledger. */
#ifndef PTS_ANALYSIS_SLICE_CUT_H
#define PTS_ANALYSIS_SLICE_CUT_H

#include "analysis/slice_ledger.h"

/*
 * slice has its span and continues; the rest is zeros, or left from the cut before. If is_last,
 * nothing continues it, and calls that are under way at its end are cut short there.
 */
bool pts_slice_cut_steps(struct pts_slice *slice, struct pts_ledger *ledger, bool is_last);
/* Once the steps have their final times. */
bool pts_slice_cut_acts(struct pts_slice *slice, struct pts_ledger *ledger);
/* The call of a step that has a site, until the ledger drops it. */
const struct pts_read_call *pts_slice_call(const struct pts_ledger *ledger, size_t lane,
					   size_t step);
/* Forgets the calls that have returned by then. */
void pts_ledger_drop(struct pts_ledger *ledger, int64_t until);
void pts_slice_clear(struct pts_slice *slice);

#endif
