/* What ctl, --delay and --duration changed while the job ran. */
#ifndef PTS_MERGE_CHANGES_H
#define PTS_MERGE_CHANGES_H

#include "merge/database.h"
#include "merge/model.h"

/* Corrects the nodes' rates and the mode of tracing, and adds a note. Freezes are cut out first. */
PTS_MUST_CHECK int pts_model_read_changes(struct pts_model *model, struct pts_err *err);
/* The node's rows of the table changes. */
PTS_MUST_CHECK int pts_changes_write(struct pts_db *db, const struct pts_node *node,
				     struct pts_err *err);

#endif
