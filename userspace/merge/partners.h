/* The ranks whose events must be read to match all messages of some chosen ones. */
#ifndef PTS_MERGE_PARTNERS_H
#define PTS_MERGE_PARTNERS_H

#include "merge/model.h"

typedef bool pts_rank_test(const void *context, int rank);

/*
 * As pts_model_narrow(), with both ends of each pair that has a chosen rank at one; or with all
 * ranks, if counts may be missing.
 */
PTS_MUST_CHECK int pts_model_with_partners(const struct pts_model *model, pts_rank_test *is_chosen,
					   const void *context, struct pts_model *few,
					   struct pts_err *err);

#endif
