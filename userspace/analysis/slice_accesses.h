/* How one-sided transfers get from the events into slices. Both give false without memory. */
#ifndef PTS_ANALYSIS_SLICE_ACCESSES_H
#define PTS_ANALYSIS_SLICE_ACCESSES_H

#include "analysis/slice_ledger.h"

bool pts_ledger_access(struct pts_ledger *ledger, const struct pts_deed *deed);
bool pts_slice_cut_accesses(struct pts_slice *slice, const struct pts_ledger *ledger);
void pts_ledger_drop_accesses(struct pts_ledger *ledger, int64_t until);

#endif
