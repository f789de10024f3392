/* The critical path: its profile beside the ordinary one, and its way across the ranks. */
#include <math.h>

#include "reports/examined.h"
#include "reports/path_profile.h"
#include "reports/prose.h"

#define PICTURE_RANKS 8
#define LABEL_WIDTH 11
#define MAX_COLUMNS 120

#define OF_PATH " * 100 / (SELECT sum(seconds) FROM critical_path)"

static int list_rows(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ "section" }, { "function" }, { "cause" },   { "rank" },   { "seconds" },
		{ "pct" },     { "mean_s" },   { "rank_s" },  { "from_s" }, { "to_s" },
		{ "site" },    { "stays" },    { "culprit" },
	};
	static const char sql[] =
		"SELECT * FROM (SELECT 'function', function, cause, rank, seconds, seconds" OF_PATH
		", mean, most, NULL, NULL, NULL, NULL, culprit FROM " PTS_PATH_PROFILE
		" ORDER BY 5 DESC, 2)"
		" UNION ALL SELECT * FROM (SELECT 'segment', function, NULL, rank, to_s - from_s,"
		"  (to_s - from_s)" OF_PATH ", NULL, rank_s, from_s, to_s, site, stays, NULL"
		"  FROM critical_segments WHERE chosen(rank) ORDER BY segment)";

	return pts_scope_list(scope, &(struct pts_listing){ sql, fields, PTS_COUNT(fields) }, err);
}

static int show_profile(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "Function", PTS_STYLE_NAME },	{ NULL, "% path", PTS_STYLE_PERCENT },
		{ NULL, "on path", PTS_STYLE_SECONDS }, { NULL, "mean", PTS_STYLE_SECONDS },
		{ NULL, "excess", PTS_STYLE_SECONDS },	{ NULL, "most", PTS_STYLE_SECONDS },
		{ NULL, "(rank)", PTS_STYLE_HOLDER },
	};
	static const struct pts_listing listing = {
		"SELECT function || iif(cause = 'unknown' AND rank NOT NULL, ' (partner unknown)', "
		"'')"
		" || coalesce(' most by ' || culprit, (SELECT ' most in ' || p.function"
		"  FROM critical_parts p WHERE '[' || p.cause || ']' = profile.function"
		"  AND p.cause <> 'unknown'"
		"  AND p.function NOT GLOB '[[]*' AND chosen(p.rank) GROUP BY p.function"
		"  ORDER BY sum(p.seconds) DESC), ''),"
		" seconds" OF_PATH ", seconds, mean, round(seconds - mean, 3) + 0.0,"
		" most, rank FROM " PTS_PATH_PROFILE " profile ORDER BY seconds DESC, 1",
		fields,
		PTS_COUNT(fields),
		12,
		"functions",
		.ends_in_gap = true
	};

	return pts_scope_list(scope, &listing, err);
}

/* Columns of equal time, from the path's first segment to its last. */
struct axis {
	double from, step;
	int columns;
};

static int draw_rank(const struct pts_scope *scope, const struct axis *axis, sqlite3_stmt *rank,
		     struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *segments = NULL;
	double shares[MAX_COLUMNS] = { 0 };
	char cells[MAX_COLUMNS + 1] = "";
	int rc =
		pts_rows_open(scope->db,
			      "SELECT from_s, to_s, rank_s / (to_s - from_s) FROM critical_segments"
			      " WHERE rank = ?",
			      &segments, err);

	if (!rc)
		sqlite3_bind_value(segments, 1, sqlite3_column_value(rank, 0));
	while (!rc && (rc = pts_rows_next(segments, err)) > 0) {
		double from = (pts_rows_number(segments, 0) - axis->from) / axis->step;
		double to = (pts_rows_number(segments, 1) - axis->from) / axis->step;

		for (int i = 0; i < axis->columns; i++)
			shares[i] += fmax(fmin(to, i + 1) - fmax(from, i), 0) *
				     pts_rows_number(segments, 2);
		rc = 0;
	}
	for (int i = 0; i < axis->columns; i++)
		cells[i] = " .+#"[(shares[i] > 1e-6) + (shares[i] >= 0.25) + (shares[i] >= 0.75)];
	if (!rc)
		fprintf(scope->request->out, "%5s %3.0f%% |%s|\n", pts_rows_text(rank, 0),
			pts_rows_number(rank, 1), cells);
	return rc;
}

static int show_picture(const struct pts_scope *scope, double from, double to, struct pts_err *err)
{
	const struct pts_request *request = scope->request;
	int columns = (int)fmin(request->width - LABEL_WIDTH - 2, MAX_COLUMNS);
	const struct axis axis = { from, (to - from) / columns, columns };
	long limit = pts_scope_limit(scope, PICTURE_RANKS), count = 0;
	PTS_AUTO(rows) sqlite3_stmt *rank = NULL;
	char start[32];
	int rc = pts_scope_first(
		scope,
		"SELECT rank, sum(seconds)" OF_PATH " FROM critical_path"
		" WHERE rank NOT NULL AND chosen(rank) GROUP BY 1 ORDER BY 2 DESC, 1",
		&rank, err);

	if (rc <= 0)
		return rc;
	snprintf(start, sizeof(start), "%.3f s", from);
	fprintf(request->out, " Rank path %s%*.3f s\n", start, columns - (int)strlen(start), to);
	while (rc > 0)
		rc = (count++ < limit ? draw_rank(scope, &axis, rank, err) : 0)
			     ?: pts_rows_next(rank, err);
	pts_prose_omitted(request, limit, count, "ranks");
	pts_prose_gap(request);
	return rc;
}

static int show_stays(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "From", PTS_STYLE_SECONDS },
		{ NULL, "for", PTS_STYLE_DURATION },
		{ NULL, "rank", PTS_STYLE_PLAIN },
		{ NULL, "Longest stays, and the wait that each ended", PTS_STYLE_NAME },
	};
	char sql[512];

	snprintf(sql, sizeof(sql),
		 "SELECT from_s, rank_s, rank, coalesce(function || ' in ' || iif(site GLOB "
		 "'*+0x*)',"
		 " substr(site, 1, instr(site, ' (') - 1), site), '') FROM ("
		 " SELECT * FROM critical_segments WHERE chosen(rank) ORDER BY rank_s DESC, segment"
		 " LIMIT %ld) ORDER BY segment",
		 pts_scope_limit(scope, 6));
	return pts_scope_list(
		scope, &(struct pts_listing){ sql, fields, PTS_COUNT(fields), .ends_in_gap = true },
		err);
}

enum total {
	TOTAL_SECONDS,
	TOTAL_RANKS,
	TOTAL_FROM,
	TOTAL_TO,
	TOTAL_STAYS,
	TOTAL_ROWS,
	TOTAL_FOLLOWED
};

static int show_text(const struct pts_scope *scope, sqlite3_stmt *totals, struct pts_err *err)
{
	const struct pts_request *request = scope->request;
	double ranks = pts_rows_number(totals, TOTAL_RANKS);
	double stays = pts_rows_number(totals, TOTAL_STAYS);

	pts_prose(request, "", "The path takes %s, in %s stay%s on %.0f rank%s.",
		  pts_figure_of(PTS_STYLE_DURATION, pts_rows_number(totals, TOTAL_SECONDS)).text,
		  pts_figure_of(PTS_STYLE_COUNT, stays).text, pts_plural(stays), ranks,
		  pts_plural(ranks));
	pts_prose_gap(request);
	int rc = show_profile(scope, err) ?: show_picture(scope, pts_rows_number(totals, TOTAL_FROM), pts_rows_number(totals, TOTAL_TO), err) ?: show_stays(scope, err);

	if (!rc)
		pts_prose(
			request, "",
			"Only time on the path shortens the run. mean is the ordinary profile, in "
			"seconds a rank; a function with an excess matters more than it seems "
			"there. The path is on a rank for most (#), some (+) or little (.) of a "
			"column.");
	return rc;
}

static void qualify(const struct pts_request *request, sqlite3_stmt *totals)
{
	double followed = pts_rows_number(totals, TOTAL_FOLLOWED);

	if (followed < PTS_ALL_EXAMINED)
		pts_prose(
			request, "Estimate: ",
			"the path was followed through %s of the run. Its profile is scaled to the "
			"whole; its stays are not.",
			pts_traced_percent(followed).text);
	if (pts_rows_number(totals, TOTAL_STAYS) > pts_rows_number(totals, TOTAL_ROWS))
		pts_prose(request, "Note: ",
			  "Short stays are joined under the rank that had most of them. For each "
			  "one, "
			  "choose a part of the run with --from and --to.");
}

static int show(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *totals = NULL;
	int rc = pts_scope_group(scope, &pts_path_means, err);

	pts_prose_heading(scope, "Critical path");
	if (!rc && !scope->is_text)
		rc = list_rows(scope, err);
	rc = rc
		     ?: pts_scope_first(
				scope,
				"SELECT whole, ranks, min(from_s), max(to_s), sum(stays), count(*),"
				"  sum(to_s - from_s) / whole FROM critical_segments, (SELECT"
				"  sum(seconds) AS whole, count(DISTINCT rank) AS ranks"
				"  FROM critical_path) HAVING count(*)",
				&totals, err);
	if (!rc)
		pts_prose(scope->request, "", "The critical path is n/a: %s.",
			  pts_waits_lack(scope->db) ?: "no rank ran in this time");
	if (rc <= 0)
		return rc;
	rc = scope->is_text ? show_text(scope, totals, err) : 0;
	if (!rc)
		qualify(scope->request, totals);
	return rc;
}

int pts_view_critical_path(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show, err);
}
