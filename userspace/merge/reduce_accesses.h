/* The table memory_estimates: how far each function waits for memory, judged without counters. */
#ifndef PTS_MERGE_REDUCE_ACCESSES_H
#define PTS_MERGE_REDUCE_ACCESSES_H

#include "merge/reduce.h"

PTS_MUST_CHECK int pts_reduce_accesses(struct pts_rank_totals *totals, struct pts_err *err);
/* Sets the footprints against the caches, once topology and rank_cpus are whole. */
PTS_MUST_CHECK int pts_reduce_caches(struct pts_reduction *reduction, struct pts_err *err);

#endif
