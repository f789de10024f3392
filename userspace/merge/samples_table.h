/* The virtual table "samples", streamed from the logs. */
#ifndef PTS_MERGE_SAMPLES_TABLE_H
#define PTS_MERGE_SAMPLES_TABLE_H

#include "merge/span.h"
#include "merge/stacks.h"

struct pts_samples_source {
	const struct pts_model *model;
	struct pts_stack_names *stacks;
	struct pts_span window;
};

/* source must outlive db. */
PTS_MUST_CHECK int pts_samples_table_add(sqlite3 *db, struct pts_samples_source *source,
					 struct pts_err *err);

#endif
