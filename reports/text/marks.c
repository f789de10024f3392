/* Regions with the program's counters, and probed functions. */
#include "reports/examined.h"
#include "reports/prose.h"

#define BAR_WIDTH 20

/* clang-format off */
#define MARKS_SQL(table, name, kind, timed, partial)                                                             \
	"WITH histograms AS MATERIALIZED ("                                                        \
	"  SELECT name, json_group_array(json_object('min_s', min_s, 'max_s', max_s,"              \
	"   'calls', calls)) AS durations FROM (SELECT name, min_s, max_s, sum(calls) AS calls"    \
	"   FROM durations WHERE kind = '" kind "' AND chosen(rank) GROUP BY 1, 2 ORDER BY 1, 2)"  \
	"  GROUP BY 1"                                                                             \
	"), marks AS (SELECT " name " AS name," PTS_SPREAD("total_s", "time") ","                  \
	"  sum(calls) AS calls, sum(total_s) AS time_s, sum(logged_calls) AS logged,"              \
	"  sum(" timed ") AS timed, max(" partial ") AS partial," \
	"  max(estimated) AS estimated FROM " table " WHERE chosen(rank) GROUP BY 1"               \
	") SELECT name, coalesce(durations, '[]'),"                                                \
	"  100 * time_s / (SELECT sum(wall_s) FROM ranks WHERE chosen(rank)),"                     \
	"  time_mean, time_min, time_min_rank, time_max, time_max_rank,"                           \
	"  calls, time_s / timed, time_s, logged, estimated, timed, partial"                                       \
	" FROM marks LEFT JOIN histograms USING (name) ORDER BY time_s DESC, calls DESC, name"
/* clang-format on */

struct kind {
	const char *key, *title, *noun;
	const char *sql;
	const char *extras; /* As in a listing. */
	const char *survey; /* One row: any at all, any estimate, any visit that is not logged. */
	const char *heading, *if_none;
};

#define SURVEY(table)                                                                              \
	"SELECT count(*), max(estimated), max(logged_calls < calls) FROM " table                   \
	" WHERE chosen(rank)"

static const struct kind regions = {
	"region",
	"Region",
	"regions",
	MARKS_SQL("regions", "region", "region", "calls", "0"),
	NULL,
	SURVEY("regions"),
	"Regions",
	"The program marked no regions. ptsample.h has ptsample_region_begin() and _end().",
};

static const struct kind probes = {
	"function",
	"Function",
	"functions",
	MARKS_SQL("probes", "function", "probe", "timed_calls", "partial"),
	"SELECT function, event, value, scaled FROM counters WHERE chosen(rank)",
	SURVEY("probes"),
	"Probes",
	"No function was probed. Record with --probe FUNCTION, or use ptsample ctl DIR probe.",
};

static int add_histogram(const struct pts_scope *scope, sqlite3_stmt *mark, struct pts_sheet *sheet,
			 struct pts_err *err)
{
	static const char bar[BAR_WIDTH + 1] = "####################";
	PTS_AUTO(rows) sqlite3_stmt *bucket = NULL;
	char range[128], line[256];
	int rc = pts_rows_open(scope->db,
			       "SELECT value ->> 'min_s', value ->> 'max_s', value ->> 'calls',"
			       " 1.0 * (value ->> 'calls') / max(value ->> 'calls') OVER ()"
			       " FROM json_each(?) ORDER BY 1",
			       &bucket, err);

	if (!rc)
		sqlite3_bind_value(bucket, 1, sqlite3_column_value(mark, 1));
	while (!rc && (rc = pts_rows_next(bucket, err)) > 0) {
		snprintf(range, sizeof(range), "%s to <%s",
			 pts_figure_duration(pts_rows_number(bucket, 0)).text,
			 pts_figure_duration(pts_rows_number(bucket, 1)).text);
		snprintf(line, sizeof(line), "    %-20s %11s  %.*s", range,
			 pts_figure_count(pts_rows_number(bucket, 2)).text,
			 1 + (int)((BAR_WIDTH - 1) * pts_rows_number(bucket, 3)), bar);
		rc = pts_sheet_add_line(sheet, line, err);
	}
	return rc;
}

static int explain(const struct pts_scope *scope, const struct kind *kind, struct pts_err *err)
{
	const struct pts_request *request = scope->request;
	PTS_AUTO(rows) sqlite3_stmt *survey = NULL;
	int rc = pts_scope_first(scope, kind->survey, &survey, err);

	if (rc <= 0)
		return rc;
	if (!pts_rows_number(survey, 0)) {
		pts_prose(request, "", "%s",
			  kind == &regions && pts_is_attached(scope->db)
				  ? "Regions are n/a: " PTS_ATTACHED_REASON "."
				  : kind->if_none);
		return 0;
	}
	pts_prose_gap(request);
	if (scope->is_text)
		pts_prose(request, "",
			  "Seconds from entry to exit, summed over threads; %% is of the %s. Bars "
			  "count calls by their duration.%s",
			  request->window.region ? "region" : "run",
			  scope->several ? " calls are of all ranks together." : "");
	if (pts_rows_number(survey, 1))
		pts_prose(
			request, "Note: ",
			"Not every visit was logged, so these figures are estimates for this part "
			"of the run. Those of the whole run are exact.");
	else if (pts_rows_number(survey, 2) && scope->is_text)
		pts_prose(request, "",
			  "These figures are exact; the timeline has only the visits that fit the "
			  "budget.");
	return 0;
}

static int show_marks(const struct pts_scope *scope, const struct kind *kind, struct pts_err *err)
{
	const struct pts_field fields[] = {
		{ kind->key, kind->title, PTS_STYLE_NAME },
		{ "durations", NULL, PTS_STYLE_JSON },
		{ "wall_pct", "%", PTS_STYLE_PERCENT },
		PTS_SPREAD_FIELDS("time", scope->several ? "mean" : "time", PTS_STYLE_SECONDS,
				  scope->several),
		{ "calls", "calls", PTS_STYLE_COUNT },
		{ "per_call_s", "a call", PTS_STYLE_DURATION },
		{ "time_s" },
		{ "logged_calls" },
		{ "estimated" },
		{ "timed_calls" },
		{ "partial" },
	};
	const struct pts_listing listing = {
		.sql = kind->sql,
		.fields = fields,
		.field_count = PTS_COUNT(fields),
		.usual_rows = 15,
		.noun = kind->noun,
		.annotate = add_histogram,
		.heading = kind->heading,
		.takes_metrics = true,
		.extras = kind->extras,
	};

	return pts_scope_list(scope, &listing, err) ?: explain(scope, kind, err);
}

static int show_counters(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "Counter", PTS_STYLE_NAME },
		{ NULL, "values", PTS_STYLE_COUNT },
		{ NULL, "sum" },
		{ NULL, "mean" },
		{ NULL, "min" },
		{ NULL, "max" },
	};
	static const struct pts_listing listing = {
		"SELECT counter, total(count), sum(sum), sum(sum) / total(count), min(min), "
		"max(max)"
		" FROM user_counters WHERE chosen(rank) GROUP BY 1 ORDER BY 1",
		fields,
		PTS_COUNT(fields),
		15,
		"counters",
	};
	PTS_AUTO(rows) sqlite3_stmt *any = NULL;
	int rc =
		pts_scope_first(scope, "SELECT 1 FROM user_counters WHERE chosen(rank)", &any, err);

	if (rc <= 0)
		return rc;
	pts_prose_gap(scope->request);
	rc = pts_scope_list(scope, &listing, err);
	if (!rc && scope->request->window.region)
		pts_prose(scope->request, "Note: ",
			  "Counters are logged about once a second, so these include values that "
			  "were given between the region's visits.");
	return rc;
}

static int show_regions(const struct pts_scope *scope, struct pts_err *err)
{
	return show_marks(scope, &regions, err) ?: scope->is_text ? show_counters(scope, err) : 0;
}

static int explain_gaps(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *gaps = NULL;
	int rc = pts_scope_first(
		scope,
		"SELECT (SELECT group_concat(function, ', ') FROM (SELECT DISTINCT function"
		"  FROM probes WHERE chosen(rank) AND partial)), total(calls - timed_calls)"
		" FROM probes WHERE chosen(rank)",
		&gaps, err);

	if (rc <= 0)
		return rc;
	if (sqlite3_column_type(gaps, 0) != SQLITE_NULL)
		pts_prose(scope->request, "Note: ", "Probed for only part of the run: %s.",
			  pts_rows_text(gaps, 0));
	if (pts_rows_number(gaps, 1) > 0)
		pts_prose(scope->request, "Note: ",
			  "Calls without a time: %s. An exception, a longjmp, deep recursion, "
			  "MPI_Pcontrol or the probe's end can do that.",
			  pts_figure_count(pts_rows_number(gaps, 1)).text);
	return 0;
}

static int show_probes(const struct pts_scope *scope, struct pts_err *err)
{
	return show_marks(scope, &probes, err) ?: explain_gaps(scope, err);
}

int pts_view_regions(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show_regions, err);
}

int pts_view_probes(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show_probes, err);
}
