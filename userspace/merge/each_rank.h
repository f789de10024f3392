/* Work on each rank that can fail, done side by side. */
#ifndef PTS_MERGE_EACH_RANK_H
#define PTS_MERGE_EACH_RANK_H

#include "merge/model.h"

typedef int pts_rank_work(void *context, const struct pts_rank *rank, struct pts_err *err);

/* For the ranks that use MPI, in any order. task names it in the line of progress. */
PTS_MUST_CHECK int pts_each_mpi_rank(const struct pts_model *model, const char *task,
				     pts_rank_work *work, void *context, struct pts_err *err);

#endif
