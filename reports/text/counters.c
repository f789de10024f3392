#include "reports/text/counters.h"

#include "reports/prose.h"

const struct pts_grouping pts_metric_sums = {
	"metric_sums", "kk++>",
	"SELECT rank, function, metric, value * seconds AS weighted, seconds, scaled"
	" FROM function_metrics ORDER BY 1"
};

bool pts_counters_are_missing(sqlite3 *db, struct pts_err *reason)
{
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;

	sqlite3_prepare_v2(
		db,
		"SELECT coalesce((SELECT min(reason) FROM unmeasured WHERE subject = "
		"'counters'), iif(EXISTS (SELECT * FROM node_counters), 'only whole nodes "
		"were counted', 'no sample has counts'))"
		" WHERE NOT EXISTS (SELECT * FROM counters)",
		-1, &row, NULL);
	if (sqlite3_step(row) != SQLITE_ROW)
		return false;
	pts_err_set(reason, "%s", pts_rows_text(row, 0));
	return true;
}

/* clang-format off */
static const char means_sql[] =
	"SELECT group_concat(metric || ' ' || " PTS_METRIC_TEXT("mean", "marked") ", ', ') FROM ("
	" SELECT metric, avg(value) AS mean, max(scaled) AS marked FROM rank_metrics m"
	" WHERE chosen(rank) GROUP BY 1"
	" ORDER BY (SELECT min(place) FROM formulas f WHERE f.metric = m.metric), 1 LIMIT 3)";
/* clang-format on */

int pts_counters_summarize(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	struct pts_err reason;

	if (pts_counters_are_missing(scope->db, &reason)) {
		pts_prose(scope->request, "Counters  ", "n/a: %s", reason.text);
		return 0;
	}
	int rc = pts_scope_first(scope, means_sql, &row, err);

	if (rc > 0 && pts_rows_text(row, 0))
		pts_prose(scope->request, "Counters  ", "%s%s", pts_rows_text(row, 0),
			  scope->several ? " (mean of ranks)" : "");
	else if (rc > 0)
		pts_prose(scope->request, "Counters  ", "see report nodes");
	return rc < 0 ? rc : 0;
}
