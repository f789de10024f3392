/* Each rank's memory, where it lies, the functions that fault it in, and those that wait for it. */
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

/* Footprints are those of the rank that spent longest in the function. */
static const char estimates_sql[] =
	"SELECT function, seconds, scalar_pct, vector_pct, memory_pct, far_pct, footprint_bytes,"
	" footprint_low_bytes, exceeds"
	" FROM (SELECT *, max(seconds) FROM memory_estimates WHERE chosen(rank) GROUP BY function)"
	" WHERE scalar_pct NOT NULL ORDER BY 2 DESC, 1";

static int show_estimates(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "Estimated for", PTS_STYLE_NAME }, { NULL, "time", PTS_STYLE_DURATION },
		{ NULL, "scalar%", PTS_STYLE_COUNT },	   { NULL, "vector%", PTS_STYLE_COUNT },
		{ NULL, "memory%", PTS_STYLE_COUNT },	   { NULL, "far%", PTS_STYLE_COUNT },
		{ NULL, "footprint", PTS_STYLE_BYTES },	   { NULL, "at least", PTS_STYLE_BYTES },
		{ NULL, "over", PTS_STYLE_PLAIN },
	};

	return PTS_NODES_LIST(scope, estimates_sql, fields, 5, NULL, err);
}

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

	rc = rc ?: PTS_NODES_LIST(scope, faults_sql, faults, 5, NULL, err);
	return rc ?: show_estimates(scope, err);
}

const struct pts_node_section pts_nodes_memory = { .of_ranks = show_ranks,
						   .tables = "faults memory_estimates" };
