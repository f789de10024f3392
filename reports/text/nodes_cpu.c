/* Where each CPU's time went, who else used it, and what the kernel was doing. */
#include "reports/text/nodes.h"

#define USUAL_CPUS 16

#define SHARES                                                                                     \
	" 100 * sum(compute_s) / sum(s), 100 * sum(mpi_s) / sum(s), 100 * sum(kernel_s) / sum(s)," \
	" 100 * sum(interrupts_s) / sum(s), 100 * sum(others_s) / sum(s),"                         \
	" 100 * sum(steal_s) / sum(s), 100 * sum(idle_s) / sum(s),"

/* Where not all fit, the most disturbed come first. */
static const char cpus_sql[] =
	"WITH times AS (SELECT *, compute_s + mpi_s + kernel_s + interrupts_s + others_s + steal_s"
	"  + idle_s AS s FROM cpu_times WHERE host = this_host()"
	"), residents AS MATERIALIZED ("
	"  SELECT cpu, rank, c.compute_s + c.mpi_s + kernel_s AS ran,"
	"  sum(c.compute_s + c.mpi_s + kernel_s) OVER (PARTITION BY rank) AS anywhere FROM ranks"
	"  JOIN rank_cpus c USING (rank) WHERE host = this_host() ORDER BY ran DESC"
	") SELECT 'all'," SHARES " '', -1000, -1 FROM times GROUP BY host"
	" UNION ALL SELECT CAST(cpu AS TEXT)," SHARES
	"  (SELECT coalesce(group_concat(rank), '') FROM residents r"
	"   WHERE r.cpu = times.cpu AND ran > min(s / 10, anywhere / 2)),"
	"  iif(count(*) OVER () > 16, -round(20 * (interrupts_s + others_s + steal_s) / s), 0), cpu"
	" FROM times GROUP BY cpu ORDER BY 10, 11";

static const char others_sql[] =
	"SELECT name, kind, sum(seconds) AS total, cpu, max(seconds) FROM cpu_others"
	" WHERE host = this_host() GROUP BY 1, 2 ORDER BY total DESC, name";

static const char kernel_sql[] =
	"SELECT function, self_s, 100 * self_s / sum(self_s) OVER () FROM kernel_functions"
	" WHERE host = this_host() ORDER BY self_s DESC, function";

static int show_cpus(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field cpus[] = {
		{ NULL, "CPU, in %" },
		{ NULL, "compute", PTS_STYLE_PERCENT },
		{ NULL, "MPI", PTS_STYLE_PERCENT },
		{ NULL, "kernel", PTS_STYLE_PERCENT },
		{ NULL, "interrupts", PTS_STYLE_PERCENT },
		{ NULL, "others", PTS_STYLE_PERCENT },
		{ NULL, "steal", PTS_STYLE_PERCENT },
		{ NULL, "idle", PTS_STYLE_PERCENT },
		{ NULL, "ranks", PTS_STYLE_NAME },
	};
	static const struct pts_field others[] = {
		{ NULL, "Not the job", PTS_STYLE_NAME },  { NULL, "kind" },
		{ NULL, "CPU time", PTS_STYLE_DURATION }, { NULL, "most on CPU", PTS_STYLE_COUNT },
		{ NULL, "there", PTS_STYLE_DURATION },
	};
	static const struct pts_field kernel[] = {
		{ NULL, "Kernel function", PTS_STYLE_NAME },
		{ NULL, "CPU time", PTS_STYLE_DURATION },
		{ NULL, "%", PTS_STYLE_PERCENT },
	};
	int rc = PTS_NODES_LIST(scope, cpus_sql, cpus, USUAL_CPUS + 1, "rows", err);

	rc = rc ?: PTS_NODES_LIST(scope, others_sql, others, 5, NULL, err);
	return rc ?: PTS_NODES_LIST(scope, kernel_sql, kernel, 5, NULL, err);
}

const struct pts_node_section pts_nodes_cpu = {
	show_cpus,
	.tables = "cpu_times rank_cpus cpu_others kernel_functions",
};
