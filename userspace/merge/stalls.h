/* What the logs tell of ranks that stand still. */
#ifndef PTS_MERGE_STALLS_H
#define PTS_MERGE_STALLS_H

#include "merge/model.h"
#include "recording/stall.h"

/* Each is all zeros if there is no such row. */
struct pts_stall_rows {
	struct pts_stall_row last;
	struct pts_stall_row last_living; /* Before the rank ended, and with facts. */
	struct pts_stall_row wanted;
};

/* wanted is a time on the node's clock. */
PTS_MUST_CHECK int pts_stall_rows_read(const struct pts_rank *rank, int64_t wanted,
				       struct pts_stall_rows *out, struct pts_err *err);
/* The row with its facts. The caller frees *out. */
PTS_MUST_CHECK int pts_stall_load(const struct pts_rank *rank, const struct pts_stall_row *row,
				  struct pts_stall **out, struct pts_err *err);

#endif
