/* What fills the tables. A new reducer is one line in reducers.c, and its tables in schema.sql. */
#ifndef PTS_MERGE_REDUCERS_H
#define PTS_MERGE_REDUCERS_H

#include "merge/reduce.h"

/*
 * The first two kinds run on many threads or machines, each with a database of its own. So they
 * change nothing in the model but its notes, and read or update only the rows of their own rank or
 * host. Where shares hold the same key, the first one's row stays.
 */

/* For each rank. Its rows in ranks and threads are written afterwards. */
PTS_MUST_CHECK int pts_run_rank_reducers(struct pts_rank_totals *totals, struct pts_err *err);
/* For each node log. Those of one host go in order into one database. */
PTS_MUST_CHECK int pts_run_node_reducers(struct pts_reduction *reduction,
					 const struct pts_node *node, struct pts_err *err);
/* Once, on the joined tables. */
PTS_MUST_CHECK int pts_run_analyses(struct pts_reduction *reduction, struct pts_err *err);

/* The last three. userspace/analysis defines them, so that the merge includes nothing from there.
 */
PTS_MUST_CHECK int pts_analyse_events(struct pts_reduction *reduction, struct pts_err *err);
PTS_MUST_CHECK int pts_analyse_findings(struct pts_reduction *reduction, struct pts_err *err);
PTS_MUST_CHECK int pts_analyse_hang(struct pts_reduction *reduction, struct pts_err *err);
/* It defines this virtual table too. */
PTS_MUST_CHECK int pts_imbalance_table_add(sqlite3 *db, struct pts_err *err);

#endif
