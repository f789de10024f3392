/* What the recording cost a rank within its span. */
#include "merge/reduce.h"
#include "merge/visit.h"

struct costs {
	const struct pts_rank_totals *totals;
	double shim_ns, sampler_ns, agent_ns, hooks_ns;
	int64_t budget_ppm, thinning;
	bool is_known, hooks_shed;
};

/* Of a cost that arose in what the mask has of part. */
static double share_within(const struct pts_mask *mask, struct pts_span part,
			   const struct pts_rank_totals *totals)
{
	int64_t length = pts_mask_ns(mask, part);

	return length > 0 ? (double)pts_totals_overlap(totals, part) / (double)length : 0;
}

static int add_row(void *context, const void *data, struct pts_err *err)
{
	struct costs *costs = context;
	const struct pts_cost_row *row = data;
	const struct pts_rank *rank = costs->totals->rank;
	struct pts_span interval = pts_node_span_until(rank->node, row->time, row->interval_ns);
	/* MPI_Pcontrol quiets the shim, but neither sampler nor agent. */
	double share = share_within(rank->node->unpaused, interval, costs->totals);
	/* The program makes its MPI calls between MPI_Init and MPI_Finalize. */
	struct pts_span calling =
		pts_span_within(interval, (struct pts_span){ rank->start_ns, rank->end_ns });

	(void)err;
	costs->shim_ns += share_within(rank->recorded, calling, costs->totals) *
			  (double)pts_duration(row->shim_ns);
	costs->sampler_ns += share * (double)pts_duration(row->sampler_ns);
	costs->agent_ns += share * (double)pts_duration(row->agent_ns);
	costs->hooks_ns += share * (double)pts_duration(row->hooks_ns);
	/* MPI_Init is a storm of its own, in an interval that reaches into the span. */
	costs->hooks_shed |= share > 0 && (!rank->is_mpi || interval.from >= rank->start_ns) &&
			     row->shed_samples > 0;
	costs->budget_ppm = row->budget_ppm;
	if (share > 0)
		costs->thinning = pts_max(costs->thinning, row->thinning);
	costs->is_known = true;
	return 0;
}

/* Threads that run side by side are sampled side by side, so their costs do not add up. */
static double busy_threads(const struct pts_rank_totals *totals, double wall_ns)
{
	double cpu_ns = 0;

	PTS_TABLE_EACH(struct pts_thread_totals, thread, &totals->threads)
		cpu_ns += (double)thread->cpu_ns;
	return fmax(cpu_ns / fmax(wall_ns, 1), 1);
}

int pts_reduce_costs(struct pts_rank_totals *totals, struct pts_err *err)
{
	const struct pts_rank *rank = totals->rank;
	struct costs costs = { totals, .thinning = 1 };
	int rc = 0;

	PTS_EACH(process, &rank->processes)
		rc = rc
			     ?: pts_visit(rank->node->log, pts_stream_of(PTS_KIND_COST, *process),
					  add_row, &costs, err);
	if (rc || !costs.is_known)
		return rc;
	double wall_ns = (double)pts_totals_wall_ns(totals);
	double threads = busy_threads(totals, wall_ns), sampler_ns = costs.sampler_ns / threads;
	double all_ns = costs.shim_ns + sampler_ns + costs.agent_ns;

	PTS_DB_RUN(
		&totals->reduction->db, "INSERT INTO costs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		pts_db_int(rank->rank), pts_db_real(costs.shim_ns / PTS_NS_PER_S),
		pts_db_real(sampler_ns / PTS_NS_PER_S), pts_db_real(costs.agent_ns / PTS_NS_PER_S),
		pts_db_if(wall_ns > 0, pts_db_real(100 * all_ns / fmax(wall_ns, 1))),
		pts_db_real((double)costs.budget_ppm / 1e4), pts_db_int(costs.thinning),
		pts_db_if(costs.hooks_ns > 0, pts_db_real(costs.hooks_ns / threads / PTS_NS_PER_S)),
		pts_db_int(costs.hooks_shed));
	return 0;
}
