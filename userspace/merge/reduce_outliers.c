/* A few figures that sum up each node, and the nodes that stand out by them. */
#include "merge/node_tables.h"

/* clang-format off */
#define OF_CPUS(part)                                                                              \
	"SELECT host, 100 * sum(" part ") / sum(compute_s + mpi_s + kernel_s + interrupts_s +"     \
	" others_s + steal_s + idle_s) AS value FROM cpu_times GROUP BY host"
#define OF_TOTALS(value, which)                                                                    \
	"SELECT host, " value " AS value FROM node_totals WHERE " which " GROUP BY host"
#define FIGURE(name, floor, select)                                                                \
	"INSERT INTO node_figures (host, figure, value, margin) SELECT host, '" name "', value, "  \
	#floor " FROM (" select ") WHERE value NOT NULL"

/* A difference below the floor is not worth a look, however alike the other nodes are. */
static const char *const figures[] = {
	FIGURE("cpu_busy_pct", 10, "SELECT host, cpu_busy_pct AS value FROM nodes"),
	FIGURE("kernel_pct", 5, OF_CPUS("kernel_s + interrupts_s")),
	FIGURE("others_pct", 5, OF_CPUS("others_s")),
	FIGURE("steal_pct", 3, OF_CPUS("steal_s")),
	FIGURE("run_delay_pct", 5,
	       "SELECT host, max(100 * in_span / wall_s) AS value FROM rank_totals"
	       " JOIN ranks USING (rank) WHERE metric = 'rank.run_delay' GROUP BY host"),
	FIGURE("memory_pct", 15,
	       OF_TOTALS("max(100 * peak / capacity)",
			 "metric IN ('memory.used', 'cgroup.memory')")),
	FIGURE("link_pct", 15,
	       OF_TOTALS("max(100 * coalesce(span_rate, value / seconds) / capacity)",
			 "metric IN ('net.tx_bytes', 'net.rx_bytes', 'ib.tx_bytes', 'ib.rx_bytes')")),
	FIGURE("retransmits", 20, "SELECT host, retransmits AS value FROM nodes"),
	FIGURE("disk_busy_pct", 15, OF_TOTALS("max(100 * value / seconds)", "metric = 'disk.busy'")),
};

/* Over the nodes that have ranks; of two in the middle, the lower. */
#define MEDIAN(of)                                                                                 \
	"(SELECT figure, x FROM (SELECT figure, " of " AS x,"                                      \
	"  row_number() OVER (PARTITION BY figure ORDER BY " of ") AS place,"                      \
	"  count(*) OVER (PARTITION BY figure) AS n"                                               \
	"  FROM node_figures WHERE host IN (SELECT host FROM ranks))"                              \
	" WHERE place = (n + 1) / 2) m WHERE m.figure = node_figures.figure"

static const char outliers_sql[] =
	"UPDATE node_figures SET median = x FROM " MEDIAN("value") ";"
	"UPDATE node_figures SET margin = max(margin, median / 5, 5 * x)"
	" FROM " MEDIAN("abs(value - median)") ";"
	"UPDATE node_figures SET outlier = coalesce(abs(value - median) > margin, 0)"
	" AND host IN (SELECT host FROM ranks)";
/* clang-format on */

int pts_reduce_outliers(struct pts_reduction *reduction, struct pts_err *err)
{
	for (size_t i = 0; i < PTS_COUNT(figures); i++)
		pts_db_script(&reduction->db, figures[i]);
	pts_db_script(&reduction->db, outliers_sql);
	return pts_db_status(&reduction->db, err);
}
