/* Reduces the shares of a plan, each into a database of its own, and joins them. */
#ifndef PTS_MERGE_SHARES_H
#define PTS_MERGE_SHARES_H

#include "merge/plan.h"
#include "merge/reduce.h"
#include "merge/temporary.h"

/* One share, on this thread, into the empty database of reduction. */
PTS_MUST_CHECK int pts_shares_reduce_one(struct pts_reduction *reduction,
					 const struct pts_plan *plan, size_t share, size_t shares,
					 struct pts_err *err);
/* As many as there are files, each on a thread. The first goes to reduction, not to its file. */
PTS_MUST_CHECK int pts_shares_reduce_all(struct pts_reduction *reduction,
					 const struct pts_plan *plan,
					 const struct pts_temporary *files, struct pts_err *err);
/* Adds the other shares to the first, which is in reduction, and runs the analyses. */
PTS_MUST_CHECK int pts_shares_join(struct pts_reduction *reduction,
				   const struct pts_temporary *files, struct pts_err *err);

#endif
