/* MPI calls: totals by function, then each call site with the sizes of its messages. */
#include "reports/examined.h"
#include "reports/prose.h"

#define PERCENT_OF_RUN                                                                             \
	"iif(" PTS_IS_OUTSIDE_RUN                                                                  \
	", NULL, 100) / (SELECT sum(wall_s) FROM ranks WHERE chosen(rank))"

static const char functions_sql[] =
	"SELECT function, sum(time_s) * " PERCENT_OF_RUN "," PTS_SPREAD_TIME ","
	"  sum(calls), sum(bytes) FROM mpi_calls WHERE chosen(rank) GROUP BY function"
	" ORDER BY time_mean DESC, sum(calls) DESC, function";

static const struct pts_grouping sites = {
	"sites", "kk<<<++~",
	"SELECT rank, function, site, caller, file, line, calls, bytes, time_s AS time"
	" FROM mpi_sites ORDER BY 1"
};

static const struct pts_grouping site_sizes = {
	"site_sizes", "kkk>+",
	"SELECT rank, function, site, min_bytes, max_bytes, calls FROM mpi_sizes ORDER BY 1"
};

static const char sites_sql[] =
	"WITH histograms AS MATERIALIZED ("
	"  SELECT function, site, json_group_array(json_object('min_bytes', min_bytes,"
	"   'max_bytes', max_bytes, 'calls', calls)) AS sizes FROM ("
	"    SELECT * FROM site_sizes ORDER BY 1, 2, 3) GROUP BY 1, 2"
	") SELECT function, site, coalesce(sizes, '[]'), caller, file, line,"
	"  time_sum * " PERCENT_OF_RUN ","
	"  time_mean, time_min, time_min_rank, time_max, time_max_rank, calls, bytes, time_sum,"
	"  sum(calls) OVER same, sum(bytes) OVER same, sum(time_sum) OVER same"
	" FROM sites LEFT JOIN histograms USING (function, site)"
	" WINDOW same AS (PARTITION BY function)"
	" ORDER BY time_mean DESC, calls DESC, function, site";

enum {
	COLUMN_SITE = 1,
	COLUMN_SIZES,
	BAR_WIDTH = 20
};

static int add_size(sqlite3_stmt *size, struct pts_sheet *sheet, struct pts_err *err)
{
	static const char bar[BAR_WIDTH + 1] = "####################";
	double least = pts_rows_number(size, 0), most = pts_rows_number(size, 1);
	char range[128], line[256];

	if (least == most)
		snprintf(range, sizeof(range), "%s", pts_figure_of(PTS_STYLE_BYTES, least).text);
	else
		snprintf(range, sizeof(range), "%s to <%s",
			 pts_figure_of(PTS_STYLE_BYTES, least).text,
			 pts_figure_of(PTS_STYLE_BYTES, most + 1).text);
	snprintf(line, sizeof(line), "    %-20s %11s  %.*s", range,
		 pts_figure_of(PTS_STYLE_COUNT, pts_rows_number(size, 2)).text,
		 1 + (int)((BAR_WIDTH - 1) * pts_rows_number(size, 3)), bar);
	return pts_sheet_add_line(sheet, line, err);
}

static int add_site_and_sizes(const struct pts_scope *scope, sqlite3_stmt *site,
			      struct pts_sheet *sheet, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *sizes = NULL;
	PTS_AUTO(memory) char *line = NULL;

	if (asprintf(&line, "  in %s", pts_rows_text(site, COLUMN_SITE)) < 0) {
		line = NULL;
		return pts_fail_memory(err);
	}
	/* A site that never carries data has no histogram worth the line. */
	int rc = pts_sheet_add_line(sheet, line, err)
			 ?: pts_rows_open(
				    scope->db,
				    "SELECT least, most, calls, 1.0 * calls / max(calls) OVER ()"
				    " FROM (SELECT value ->> 'min_bytes' AS least,"
				    "  value ->> 'max_bytes' AS most, value ->> 'calls' AS calls"
				    "  FROM json_each(?1)) WHERE most > 0"
				    " OR json_array_length(?1) > 1 ORDER BY least",
				    &sizes, err);

	if (!rc)
		sqlite3_bind_value(sizes, 1, sqlite3_column_value(site, COLUMN_SIZES));
	while (!rc && (rc = pts_rows_next(sizes, err)) > 0)
		rc = add_size(sizes, sheet, err);
	return rc;
}

static int show_functions(const struct pts_scope *scope, struct pts_err *err)
{
	const struct pts_field fields[] = {
		{ NULL, "Function", PTS_STYLE_NAME },
		{ NULL, "%", PTS_STYLE_PERCENT },
		PTS_SPREAD_FIELDS("time", scope->several ? "mean" : "time", PTS_STYLE_SECONDS,
				  scope->several),
		{ NULL, "calls", PTS_STYLE_COUNT },
		{ NULL, "bytes", PTS_STYLE_BYTES },
	};
	const struct pts_listing listing = { functions_sql, fields, PTS_COUNT(fields), 15,
					     "functions" };

	return pts_scope_list(scope, &listing, err);
}

static int show_sites(const struct pts_scope *scope, struct pts_err *err)
{
	const struct pts_field fields[] = {
		{ "function", "Call site", PTS_STYLE_NAME },
		{ "site", NULL, PTS_STYLE_NAME },
		{ "sizes", NULL, PTS_STYLE_JSON },
		{ "caller", NULL, PTS_STYLE_NAME },
		{ "file", NULL, PTS_STYLE_NAME },
		{ "line" },
		{ "wall_pct", "%", PTS_STYLE_PERCENT },
		PTS_SPREAD_FIELDS("time", scope->several ? "mean" : "time", PTS_STYLE_SECONDS,
				  scope->several),
		{ "calls", "calls", PTS_STYLE_COUNT },
		{ "bytes", "bytes", PTS_STYLE_BYTES },
		{ "time_s" },
		{ "function_calls" },
		{ "function_bytes" },
		{ "function_time_s" },
	};
	const struct pts_listing listing = { sites_sql,
					     fields,
					     PTS_COUNT(fields),
					     10,
					     "call sites",
					     add_site_and_sizes,
					     .takes_metrics = true };
	int rc = pts_scope_group(scope, &sites, err) ?: pts_scope_group(scope, &site_sizes, err);

	return rc ?: pts_scope_list(scope, &listing, err);
}

static int show(const struct pts_scope *scope, struct pts_err *err)
{
	const struct pts_request *request = scope->request;
	PTS_AUTO(rows) sqlite3_stmt *any = NULL;

	if (!scope->is_text)
		return show_sites(scope, err);
	pts_prose_heading(scope, "MPI calls");
	int rc = pts_scope_first(scope, "SELECT 1 FROM mpi_calls WHERE chosen(rank)", &any, err);

	if (!rc)
		pts_prose(request, "",
			  pts_is_attached(scope->db) ? "No sample was inside MPI."
						     : "No MPI calls were recorded.");
	if (rc <= 0)
		return rc;
	rc = show_functions(scope, err);
	if (rc)
		return rc;
	pts_prose_gap(request);
	rc = show_sites(scope, err);
	if (rc)
		return rc;
	pts_prose_gap(request);
	if (pts_is_attached(scope->db)) {
		pts_prose(request, "",
			  "Seconds are estimated from samples, waiting included; %% is of the time "
			  "attached. Calls and bytes are n/a: " PTS_ATTACHED_REASON ".");
		return 0;
	}
	pts_prose(request, "",
		  "Seconds from entry to return, waiting included; %% is of the time %s. "
		  "Bars count a site's calls by their size.%s",
		  request->window.region ? "in the region" : "between MPI_Init and MPI_Finalize",
		  scope->several ? " calls and bytes are of all ranks together." : "");
	return 0;
}

int pts_view_mpi(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show, err);
}
