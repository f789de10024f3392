/* Where ranks may run, how long they waited for a CPU and behind whom, and where they slept. */
#include "reports/text/nodes.h"

/* clang-format off */
static const char ranks_sql[] =
	"SELECT rank, host, iif(bound, cpus, 'any (' || cpus || ')'), numa_nodes,"
	" " PTS_RANK_TOTAL("in_span", "run_delay") " AS delay,"
	" " PTS_RANK_TOTAL("100 * in_span / wall_s", "run_delay") ","
	" " PTS_RANK_TOTAL("value", "preemptions") ", " PTS_RANK_TOTAL("value", "sleeps") ","
	" " PTS_RANK_TOTAL("value", "migrations")
	" FROM ranks r LEFT JOIN bindings USING (rank)"
	" WHERE chosen(rank) AND (cpus NOT NULL OR delay NOT NULL) ORDER BY delay DESC, rank";
/* clang-format on */

static const char preemptions_sql[] =
	"SELECT culprit, kind, rank, seconds, main_s FROM preemptions WHERE chosen(rank)"
	" ORDER BY main_s DESC, seconds DESC, rank, culprit";

/* MPI's helper threads poll all the time, which is no news. */
static const char blocking_sql[] =
	"SELECT function, reason, kernel_function, rank, sum(seconds) AS total, sum(main_s) AS main"
	" FROM blocking WHERE chosen(rank) AND (main_s > 0 OR reason != 'poll')"
	" GROUP BY 1, 2, 3, 4 ORDER BY main DESC, total DESC, rank";

static int show_ranks(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field ranks[] = {
		{ NULL, "Rank", PTS_STYLE_COUNT },	{ NULL, "node", PTS_STYLE_NAME },
		{ NULL, "bound to", PTS_STYLE_NAME },	{ NULL, "NUMA" },
		{ NULL, "queued", PTS_STYLE_DURATION }, { NULL, "%", PTS_STYLE_PERCENT },
		{ NULL, "preempted", PTS_STYLE_COUNT }, { NULL, "slept", PTS_STYLE_COUNT },
		{ NULL, "migrated", PTS_STYLE_COUNT },
	};
	static const struct pts_field preemptions[] = {
		{ NULL, "Preempted by", PTS_STYLE_NAME },    { NULL, "kind" },
		{ NULL, "rank", PTS_STYLE_COUNT },	     { NULL, "for", PTS_STYLE_DURATION },
		{ NULL, "main thread", PTS_STYLE_DURATION },
	};
	static const struct pts_field blocking[] = {
		{ NULL, "Blocked in", PTS_STYLE_NAME },
		{ NULL, "reason" },
		{ NULL, "kernel function", PTS_STYLE_NAME },
		{ NULL, "rank", PTS_STYLE_COUNT },
		{ NULL, "for", PTS_STYLE_DURATION },
		{ NULL, "main thread", PTS_STYLE_DURATION },
	};
	int rc = PTS_NODES_LIST(scope, ranks_sql, ranks, PTS_NODES_USUAL_ROWS, "ranks", err);

	rc = rc
		     ?: PTS_NODES_LIST(scope, preemptions_sql, preemptions, PTS_NODES_USUAL_ROWS,
				       NULL, err);
	return rc ?: PTS_NODES_LIST(scope, blocking_sql, blocking, PTS_NODES_USUAL_ROWS, NULL, err);
}

const struct pts_node_section pts_nodes_scheduler = {
	.of_ranks = show_ranks,
	.tables = "bindings rank_kernel preemptions blocking",
};
