/* gprof's call graph: each function has an entry, with its callers above and callees below. */
#include <math.h>

#include "reports/prose.h"
#include "reports/text/probed_calls.h"

static const struct pts_grouping sited = {
	"sited_arcs", "kk+",
	"SELECT rank, caller, function AS callee, calls FROM mpi_sites ORDER BY 1"
};

/* Arcs know functions by name alone, so functions of one name share an entry. */
static const struct pts_grouping sampled = {
	"sampled", "k<~~",
	"SELECT rank, function, min(named_caller) AS named_caller, sum(self_s) AS self,"
	"  coalesce(n.total_s, sum(f.total_s)) AS total"
	" FROM functions f LEFT JOIN _namesakes n USING (rank, function)"
	" GROUP BY rank, function ORDER BY rank, function"
};

static const struct pts_grouping arcs = {
	"all_arcs", "kk~~",
	"SELECT rank, caller, callee, self_s AS self, total_s AS total FROM arcs ORDER BY 1"
};

/* clang-format off */
static const char sql[] =
	"WITH " PTS_PROBED ", sited AS MATERIALIZED (SELECT * FROM sited_arcs), node AS MATERIALIZED ("
	"  SELECT *, self_mean AS self,"
	"   row_number() OVER (ORDER BY total_mean DESC, self_mean, function) AS place,"
	"   100 * total_mean / sum(self_mean) OVER () AS share, " PTS_FUNCTION_LABEL " AS label"
	"  FROM sampled LEFT JOIN (SELECT function, sum(calls) AS calls FROM mpi_calls"
	"   WHERE chosen(rank) GROUP BY 1) USING (function) LEFT JOIN probed USING (function)"
	"), edge AS MATERIALIZED ("
	"  SELECT *, self_mean AS self FROM all_arcs LEFT JOIN sited USING (caller, callee)"
	"), line AS ("
	"  SELECT function AS entry, 0 AS side, function, share, self, total_mean, total_min,"
	"   total_min_rank, total_max, total_max_rank, coalesce(calls, probed_calls) AS calls,"
	"   iif(calls IS NULL, partial, 0) AS partial, calls IS NULL AND estimated AS estimated"
	"  FROM node"
	"  UNION ALL SELECT iif(side < 0, callee, caller), side, iif(side < 0, caller, callee),"
	"   NULL, self, total_mean, total_min, total_min_rank, total_max, total_max_rank, calls,"
	"   iif(calls IS NULL, NULL, 0), 0"
	"  FROM edge, (SELECT -1 AS side UNION ALL SELECT 1)"
	") SELECT e.place, l.entry, CASE side WHEN 0 THEN 'self' WHEN 1 THEN 'callee'"
	"  ELSE 'caller' END, n.place, l.function, n.named_caller,"
	"  iif(side, '', '[' || e.place || ']'), l.share, iif(side, '', l.share),"
	"  l.self, max(l.total_mean - l.self, 0.0), l.total_mean, l.total_min, l.total_min_rank,"
	"  l.total_max, l.total_max_rank, l.calls, l.partial,"
	"  " PTS_CALLS_TEXT("l.calls", "l.partial", "l.estimated") ","
	"  iif(side, '    ' || l.function, e.label) || coalesce(' [' || n.place || ']', '') ||"
	"  iif(side AND l.function = l.entry, ' (recursive)', '')"
	" FROM line l JOIN node e ON e.function = l.entry"
	" LEFT JOIN node n ON n.function = l.function"
	" ORDER BY e.place, side, -side * l.total_mean, l.function";
/* clang-format on */

enum {
	COLUMN_ENTRY = 0,
	COLUMN_RELATION = 2,
	COLUMN_MIN = 12,
	COLUMN_MIN_RANK,
	COLUMN_MAX,
	COLUMN_MAX_RANK,
	USUAL_ENTRIES = 20,
	/* Below this width, columns for min and max would leave no room for names. */
	WIDE = 110
};

static int add_spread_line(sqlite3_stmt *row, struct pts_sheet *sheet, struct pts_err *err)
{
	char line[256];

	snprintf(line, sizeof(line), "%15smin %s (rank %d), max %s (rank %d)", "",
		 pts_figure_of(PTS_STYLE_SECONDS, pts_rows_number(row, COLUMN_MIN)).text,
		 sqlite3_column_int(row, COLUMN_MIN_RANK),
		 pts_figure_of(PTS_STYLE_SECONDS, pts_rows_number(row, COLUMN_MAX)).text,
		 sqlite3_column_int(row, COLUMN_MAX_RANK));
	return pts_sheet_add_line(sheet, line, err);
}

static int add_row(const struct pts_scope *scope, sqlite3_stmt *row, bool starts_entry,
		   struct pts_sheet *sheet, struct pts_err *err)
{
	static const char rule[] = "-----------------------------------------------";
	int rc = starts_entry ? pts_sheet_add_line(sheet, rule, err) : 0;

	rc = rc ?: pts_rows_copy(row, sheet, err);
	if (!rc && scope->several && scope->request->width < WIDE &&
	    !strcmp(pts_rows_text(row, COLUMN_RELATION), "self"))
		rc = add_spread_line(row, sheet, err);
	return rc;
}

static int write_entries(const struct pts_scope *scope, struct pts_sheet *sheet,
			 struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	long limit = pts_scope_limit(scope, USUAL_ENTRIES), entries = 0;
	int rc = pts_scope_group(scope, &sited, err) ?: pts_scope_group(scope, &sampled, err);

	rc = rc ?: pts_scope_group(scope, &arcs, err);
	rc = rc ?: pts_scope_first(scope, sql, &rows, err);
	if (!rc && scope->is_text)
		return 0;
	while (rc > 0) {
		long entry = sqlite3_column_int64(rows, COLUMN_ENTRY);

		rc = entry <= limit ? add_row(scope, rows, entry != entries, sheet, err) : 0;
		entries = entry;
		rc = rc ?: pts_rows_next(rows, err);
	}
	rc = rc ?: pts_sheet_finish(sheet, err);
	if (!rc) {
		pts_prose_gap(scope->request);
		pts_prose_omitted(scope->request, limit, entries, "entries");
	}
	return rc;
}

static int show(const struct pts_scope *scope, struct pts_err *err)
{
	const struct pts_request *request = scope->request;
	const struct pts_field fields[] = {
		{ "entry_index" },
		{ "entry" },
		{ "relation" },
		{ "function_index" },
		{ "function" },
		{ "named_caller" },
		{ NULL, "index" },
		{ "total_pct" },
		{ NULL, "% time", PTS_STYLE_PERCENT },
		{ "self_mean_s", "self", PTS_STYLE_SECONDS },
		{ "children_mean_s", "children", PTS_STYLE_SECONDS },
		PTS_SPREAD_FIELDS("total", NULL, PTS_STYLE_SECONDS,
				  scope->several && request->width >= WIDE),
		{ "calls" },
		{ "calls_partial" },
		{ NULL, "called", PTS_STYLE_COUNT },
		{ NULL, "name" },
	};
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;

	pts_prose_heading(scope, "Call graph");
	int rc = pts_sheet_open(request->out, request->format, 0, fields, PTS_COUNT(fields), &sheet,
				err)
			 ?: write_entries(scope, sheet, err);

	if (rc || !scope->is_text)
		return rc;
	pts_prose(request, "",
		  "Seconds on the CPU. Above each function are its callers, with the part of its "
		  "time that each caused; below are its callees, with their time under it. "
		  "Recursion counts once. %s.%s",
		  pts_probed_calls_legend(scope),
		  scope->several ? " self and children are means over ranks; min and max are of "
				   "their sum; calls are of all ranks together."
				 : "");
	return pts_prose_samples(scope, err);
}

int pts_view_callgraph(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show, err);
}
