#include "merge/reducers.h"

#include "merge/damage.h"
#include "merge/mark_tables.h"
#include "merge/node_tables.h"
#include "merge/reduce_accesses.h"
#include "merge/reduce_kernel.h"

typedef int rank_reducer(struct pts_rank_totals *totals, struct pts_err *err);
typedef int node_reducer(struct pts_reduction *reduction, const struct pts_node *node,
			 struct pts_err *err);
typedef int analysis(struct pts_reduction *reduction, struct pts_err *err);

/* Each list runs in its order. */
static rank_reducer *const rank_reducers[] = {
	pts_reduce_time,   /* The totals that the others use. */
	pts_reduce_stacks, /* functions, arcs, lines, stacks */
	pts_reduce_counts, /* mpi_calls, mpi_sites, mpi_sizes, pairs */
	pts_reduce_costs,  /* costs */
	pts_reduce_kernel, /* rank_kernel, preemptions, blocking, faults, disk_io */
	pts_reduce_rank_cpus, pts_reduce_counters, pts_reduce_accesses, pts_reduce_marks,
};

static node_reducer *const node_reducers[] = {
	pts_reduce_node,    /* The host's row in nodes, which the others may update. */
	pts_reduce_tallies, /* cpu_others, kernel_functions, net_losses */
	pts_reduce_series,  pts_reduce_topology, pts_reduce_node_counters,
};

static analysis *const analyses[] = {
	pts_damage_note,	 /* Before run, which tells whether the recording is complete. */
	pts_reduce_source,	 /* source */
	pts_reduce_run,		 /* The row of run, which the others may update. */
	pts_reduce_node_metrics, /* node_counters, node_metrics */
	pts_reduce_metrics,	 pts_reduce_cpus,    pts_reduce_traffic,   pts_reduce_outliers,
	pts_reduce_caches,	 pts_analyse_events, pts_analyse_findings, /* findings, checks */
	pts_analyse_hang,
};

int pts_run_rank_reducers(struct pts_rank_totals *totals, struct pts_err *err)
{
	int rc = 0;

	for (size_t i = 0; !rc && i < PTS_COUNT(rank_reducers); i++)
		rc = rank_reducers[i](totals, err);
	return rc;
}

int pts_run_node_reducers(struct pts_reduction *reduction, const struct pts_node *node,
			  struct pts_err *err)
{
	int rc = 0;

	for (size_t i = 0; !rc && i < PTS_COUNT(node_reducers); i++)
		rc = node_reducers[i](reduction, node, err) ?: pts_db_status(&reduction->db, err);
	return rc;
}

int pts_run_analyses(struct pts_reduction *reduction, struct pts_err *err)
{
	int rc = 0;

	for (size_t i = 0; !rc && i < PTS_COUNT(analyses); i++)
		rc = analyses[i](reduction, err) ?: pts_db_status(&reduction->db, err);
	return rc;
}
