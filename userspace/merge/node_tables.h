/* The reducers behind the tables of docs/nodes.md. */
#ifndef PTS_MERGE_NODE_TABLES_H
#define PTS_MERGE_NODE_TABLES_H

#include "merge/event_tables.h"
#include "merge/reduce.h"

/* node_totals, rank_totals and node_trends. */
PTS_MUST_CHECK int pts_reduce_series(struct pts_reduction *reduction, const struct pts_node *node,
				     struct pts_err *err);
/* topology, bindings and unmeasured. */
PTS_MUST_CHECK int pts_reduce_topology(struct pts_reduction *reduction, const struct pts_node *node,
				       struct pts_err *err);

/* For each sample in the window. */
PTS_MUST_CHECK int pts_totals_add_cpu(struct pts_rank_totals *totals,
				      const struct pts_sample_row *row, struct pts_err *err);
/* rank_cpus, from those. */
PTS_MUST_CHECK int pts_reduce_rank_cpus(struct pts_rank_totals *totals, struct pts_err *err);

/* Analyses: metrics; cpu_times, cpu_others and the totals in nodes; node_traffic; node_figures. */
PTS_MUST_CHECK int pts_reduce_metrics(struct pts_reduction *reduction, struct pts_err *err);
PTS_MUST_CHECK int pts_reduce_cpus(struct pts_reduction *reduction, struct pts_err *err);
PTS_MUST_CHECK int pts_reduce_traffic(struct pts_reduction *reduction, struct pts_err *err);
PTS_MUST_CHECK int pts_reduce_outliers(struct pts_reduction *reduction, struct pts_err *err);

/* node_series. source must outlive db. */
PTS_MUST_CHECK int pts_series_table_add(sqlite3 *db, struct pts_events_source *source,
					struct pts_err *err);

#endif
