/* Each rank's memory, where it lies, and the functions that fault it in. */
#include "reports/text/nodes.h"

/* clang-format off */
static const char ranks_sql[] =
	"SELECT rank, " PTS_RANK_TOTAL("value", "resident") ","
	" " PTS_RANK_TOTAL("peak", "most_resident") " AS most,"
	" " PTS_RANK_TOTAL("value", "minor_faults") ", " PTS_RANK_TOTAL("value", "major_faults") ","
	" (SELECT group_concat(format('%s: %.0f%%', instance, 100 * value /"
	"   " PTS_RANK_TOTAL("sum(value)", "numa") "), ', ')"
	"  FROM rank_totals n WHERE n.rank = r.rank AND metric = 'rank.numa' AND value > 0)"
	" FROM ranks r WHERE chosen(rank) AND most NOT NULL ORDER BY most DESC, rank";
/* clang-format on */

static const char faults_sql[] =
	"SELECT function, sum(minor), sum(major), sum(cpu_s), sum(blocked_s) FROM faults"
	" WHERE chosen(rank) GROUP BY 1 ORDER BY total(cpu_s) + total(blocked_s) DESC, 2 DESC, 1";

static int show_ranks(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field ranks[] = {
		{ NULL, "Memory of rank", PTS_STYLE_COUNT },
		{ NULL, "resident", PTS_STYLE_BYTES },
		{ NULL, "peak", PTS_STYLE_BYTES },
		{ NULL, "minor faults", PTS_STYLE_COUNT },
		{ NULL, "major", PTS_STYLE_COUNT },
		{ NULL, "~on NUMA nodes", PTS_STYLE_NAME },
	};
	static const struct pts_field faults[] = {
		{ NULL, "Page faults in", PTS_STYLE_NAME },
		{ NULL, "~minor", PTS_STYLE_COUNT },
		{ NULL, "~major", PTS_STYLE_COUNT },
		{ NULL, "CPU time", PTS_STYLE_DURATION },
		{ NULL, "blocked", PTS_STYLE_DURATION },
	};
	int rc = PTS_NODES_LIST(scope, ranks_sql, ranks, PTS_NODES_USUAL_ROWS, "ranks", err);

	return rc ?: PTS_NODES_LIST(scope, faults_sql, faults, 5, NULL, err);
}

const struct pts_node_section pts_nodes_memory = { .of_ranks = show_ranks, .tables = "faults" };
