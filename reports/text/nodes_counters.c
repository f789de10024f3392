/* Counted events, and their metrics by node, rank and function. */
#include "reports/prose.h"
#include "reports/text/counters.h"
#include "reports/text/nodes.h"

#define METRICS_PER_TABLE 4
#define METRIC_NAME_SIZE 64

/* clang-format off */
static const char events_sql[] =
	"SELECT event, iif(scaled, '~', '') || format('%,d', value),"
	" " PTS_METRIC_TEXT("value / seconds", "scaled") ","
	" (SELECT function || format(' (%.0f%%)', 100 * sum(c.value) / n.value) FROM counters c"
	"  WHERE rank IN (SELECT rank FROM ranks WHERE host = this_host()) AND c.event = n.event"
	"  AND n.value > 0 GROUP BY function ORDER BY sum(c.value) DESC LIMIT 1)"
	" FROM node_counters n WHERE host = this_host() ORDER BY 1";
/* clang-format on */

/* Each gives a label, its place, a metric, its value, and whether that is scaled. */
static const struct level {
	const char *title, *noun, *sql;
} levels[] = {
	{ "Counters of node", "nodes",
	  "SELECT host, length(host), metric, value, scaled FROM node_metrics "
	  "WHERE " PTS_CHOSEN_HOST },
	{ "Counters of rank", "ranks",
	  "SELECT rank, rank, metric, value, scaled FROM rank_metrics WHERE chosen(rank)" },
	{ "Counters in", "functions",
	  "SELECT function, -seconds, metric, weighted / seconds, scaled FROM metric_sums" },
};

static int show_events(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "Event", PTS_STYLE_NAME },
		{ NULL, "count", PTS_STYLE_COUNT },
		{ NULL, "a second", PTS_STYLE_COUNT },
		{ NULL, "most in", PTS_STYLE_NAME },
	};

	return PTS_NODES_LIST(scope, events_sql, fields, 0, NULL, err);
}

/* A column for each of metrics. */
static int show_level(const struct pts_scope *scope, const struct level *level,
		      char metrics[][METRIC_NAME_SIZE], size_t count, struct pts_err *err)
{
	struct pts_field fields[1 + METRICS_PER_TABLE] = { { NULL, level->title, PTS_STYLE_NAME } };
	sqlite3_str *text = sqlite3_str_new(scope->db);

	sqlite3_str_appendf(text,
			    "WITH cells (label, place, metric, value, scaled) AS (%s)"
			    " SELECT label || ''",
			    level->sql);
	for (size_t i = 0; i < count; i++) {
		fields[1 + i] = (struct pts_field){ NULL, metrics[i], PTS_STYLE_COUNT };
		sqlite3_str_appendf(text, ", max(%s) FILTER (WHERE metric = %Q)",
				    PTS_METRIC_TEXT("value", "scaled"), metrics[i]);
	}
	sqlite3_str_appendall(text, " FROM cells GROUP BY label ORDER BY min(place), label");

	char *sql = sqlite3_str_finish(text);
	const struct pts_listing listing = { sql,	  fields,
					     1 + count,	  PTS_NODES_USUAL_ROWS,
					     level->noun, .ends_in_gap = true };
	int rc = sql ? pts_scope_list(scope, &listing, err) : pts_fail_memory(err);

	sqlite3_free(sql);
	return rc;
}

static int show_metrics(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	char metrics[METRICS_PER_TABLE][METRIC_NAME_SIZE];
	size_t count = 0;
	int more =
		pts_scope_first(scope,
				"SELECT metric FROM formulas JOIN node_metrics USING (host, metric)"
				" GROUP BY 1 ORDER BY min(place), 1",
				&row, err);
	bool has_metrics = more > 0;
	int rc = has_metrics ? pts_scope_group(scope, &pts_metric_sums, err) : 0;

	while (!rc && more > 0) {
		snprintf(metrics[count++], sizeof(metrics[0]), "%s", pts_rows_text(row, 0) ?: "");
		more = pts_rows_next(row, err);
		if (more < 0 || (more && count < METRICS_PER_TABLE))
			continue;
		for (size_t i = 0; !rc && i < PTS_COUNT(levels); i++)
			rc = show_level(scope, &levels[i], metrics, count, err);
		count = 0;
	}
	if (!rc && has_metrics && scope->several) {
		pts_prose(scope->request, "",
			  "A function's metric is the mean over the ranks, by their time in it.");
		pts_prose_gap(scope->request);
	}
	return rc ?: more;
}

const struct pts_node_section pts_nodes_counters = { show_events, show_metrics,
						     "node_counters node_metrics rank_metrics" };
