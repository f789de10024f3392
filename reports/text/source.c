/* The hottest lines of source, then each of them among its neighbours. */
#include "reports/escape.h"
#include "reports/prose.h"

enum {
	USUAL_LINES = 10
};

static const struct pts_grouping groupings[] = {
	{ "line_spreads", "kk~",
	  "SELECT rank, file, line, self_s AS self FROM lines WHERE line > 0 ORDER BY 1" },
	{ "line_sums", "kkk+",
	  "SELECT rank, file, line, function, self_s FROM lines WHERE line > 0 ORDER BY 1" },
	{ "spent", "kkk+",
	  "SELECT rank, function, object, is_mpi, self_s AS spent_s FROM functions ORDER BY 1" },
};

/* A line that is inlined into several functions is one row, named after the busiest of them. */
#define HOT_LINES                                                                                  \
	"WITH owner AS MATERIALIZED ("                                                             \
	"  SELECT file, line, function, max(self_s) FROM line_sums GROUP BY 1, 2"                  \
	"), hot AS MATERIALIZED ("                                                                 \
	"  SELECT *, 100 * self_sum / (SELECT total(spent_s) FROM spent) AS share"                 \
	"  FROM line_spreads)"
#define HOTTEST_FIRST " ORDER BY self_mean DESC, file, line"

static const char lines_sql[] = HOT_LINES
	" SELECT file, line, share, self_mean, self_min, self_min_rank, self_max,"
	"  self_max_rank, substr(file, length(rtrim(file, replace(file, '/', ''))) + 1)"
	"  || ':' || line, function, text"
	" FROM hot JOIN owner USING (file, line) LEFT JOIN source USING (file, line)" HOTTEST_FIRST;

static const char context_sql[] =
	HOT_LINES ", top AS MATERIALIZED (SELECT file, line, self_mean FROM hot" HOTTEST_FIRST
		  " LIMIT ?), near AS ("
		  "  SELECT s.file, s.line, s.text, max(t.self_mean) AS heat FROM top t"
		  "  JOIN source s ON s.file = t.file AND s.line BETWEEN t.line - 2 AND t.line + 2"
		  "  GROUP BY 1, 2"
		  ") SELECT file, line, text, share, self_mean FROM near"
		  " LEFT JOIN hot USING (file, line)"
		  " ORDER BY max(heat) OVER (PARTITION BY file) DESC, file, line";

/* A name in two objects has its lines credited to both, which can only understate the gap. */
static const char gaps_sql[] =
	"WITH lined AS MATERIALIZED ("
	"  SELECT function, total(self_s) AS lined_s FROM line_sums GROUP BY 1"
	") SELECT is_mpi, iif(is_mpi, NULL, object) AS place,"
	"  100 * total(max(spent_s - coalesce(lined_s, 0), 0)) / (SELECT total(spent_s) FROM spent)"
	"  AS share FROM spent LEFT JOIN lined USING (function)"
	" GROUP BY 1, 2 HAVING share >= 0.05 ORDER BY is_mpi, share DESC";

/* Tabs stop every four columns, so that deep indentation leaves room for the code. */
static void print_code(FILE *out, const char *text)
{
	for (size_t column = 0;; text++) {
		size_t size = strcspn(text, "\t");
		PTS_AUTO(memory) char *piece = pts_escape_terminal(text, size);

		if (!piece)
			return;
		fputs(piece, out);
		text += size;
		if (!*text)
			return;
		column += pts_escape_width(piece);
		column += fprintf(out, "%*s", (int)(4 - column % 4), "");
	}
}

static void print_context_line(FILE *out, sqlite3_stmt *row)
{
	if (sqlite3_column_type(row, 3) == SQLITE_NULL)
		fprintf(out, "%16s", "");
	else
		fprintf(out, "%5s%% %7s s",
			pts_figure_of(PTS_STYLE_PERCENT, pts_rows_number(row, 3)).text,
			pts_figure_of(PTS_STYLE_SECONDS, pts_rows_number(row, 4)).text);
	fprintf(out, " %5d | ", sqlite3_column_int(row, 1));
	print_code(out, pts_rows_text(row, 2) ?: "");
	fputc('\n', out);
}

static int show_context(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	PTS_AUTO(memory) char *file = NULL;
	FILE *out = scope->request->out;
	int rc = pts_rows_open(scope->db, context_sql, &rows, err), last_line = 0;

	if (rc)
		return rc;
	sqlite3_bind_int64(rows, 1, pts_scope_limit(scope, USUAL_LINES));
	while ((rc = pts_rows_next(rows, err)) > 0) {
		if (!file || strcmp(file, pts_rows_text(rows, 0)) != 0) {
			free(file);
			file = strdup(pts_rows_text(rows, 0));
			if (!file)
				return pts_fail_memory(err);
			fputc('\n', out);
			pts_escape_print(out, file);
			fputc('\n', out);
		} else if (sqlite3_column_int(rows, 1) != last_line + 1) {
			fprintf(out, "%22s\n", "...");
		}
		last_line = sqlite3_column_int(rows, 1);
		print_context_line(out, rows);
	}
	return rc;
}

static int explain_missing_text(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	int rc = pts_scope_first(scope,
				 "SELECT file, count(*) OVER () - 1 FROM line_sums"
				 " WHERE file NOT IN (SELECT file FROM source)"
				 " GROUP BY file ORDER BY total(self_s) DESC LIMIT 1",
				 &row, err);
	char others[64] = "";

	if (rc <= 0)
		return rc;
	int count = sqlite3_column_int(row, 1);

	if (count)
		snprintf(others, sizeof(others), " and %d other file%s", count, pts_plural(count));
	pts_prose(scope->request, "",
		  "The recording has no text of %s%s. Run ptsample merge where the sources are.",
		  pts_rows_text(row, 0), others);
	return 0;
}

static int explain_gaps(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	char objects[1024] = "";
	double unlined = 0, in_mpi = 0;
	int rc = pts_scope_first(scope, gaps_sql, &rows, err);

	for (int named = 0; rc > 0; rc = pts_rows_next(rows, err)) {
		double share = pts_rows_number(rows, 2);
		bool is_mpi = sqlite3_column_int(rows, 0);
		size_t used = strlen(objects);

		*(is_mpi ? &in_mpi : &unlined) += share;
		if (!is_mpi && named++ < 3)
			snprintf(objects + used, sizeof(objects) - used, "%s%.200s %.1f%%",
				 used ? ", " : "", pts_rows_text(rows, 1) ?: "unknown code", share);
	}
	if (unlined)
		pts_prose(
			scope->request, "",
			"%.1f%% of the CPU time has no line information (%s). Compile with -g and "
			"record again, or install the debug symbols and run ptsample merge.",
			unlined, objects);
	if (in_mpi)
		pts_prose(scope->request, "",
			  "%.1f%% of the CPU time is in MPI calls whose line is unknown; the mpi "
			  "view has them by caller.",
			  in_mpi);
	return rc;
}

static int show(const struct pts_scope *scope, struct pts_err *err)
{
	const struct pts_field fields[] = {
		{ "file" },
		{ "line" },
		{ "self_pct", "% time", PTS_STYLE_PERCENT },
		PTS_SPREAD_FIELDS("self", scope->several ? "mean s" : "self s", PTS_STYLE_SECONDS,
				  scope->several),
		{ NULL, "line", PTS_STYLE_NAME },
		{ "function", "function", PTS_STYLE_NAME },
		{ "text" },
	};
	const struct pts_listing listing = { lines_sql, fields, PTS_COUNT(fields), USUAL_LINES,
					     "lines" };

	pts_prose_heading(scope, "Hot lines");
	int rc = 0;

	for (size_t i = 0; !rc && i < PTS_COUNT(groupings); i++)
		rc = pts_scope_group(scope, &groupings[i], err);
	rc = rc ?: pts_scope_list(scope, &listing, err);
	if (!rc && scope->is_text)
		rc = show_context(scope, err);
	if (rc)
		return rc;
	pts_prose_gap(scope->request);
	return explain_gaps(scope, err) ?: explain_missing_text(scope, err) ?: pts_prose_if_unsampled(scope, err);
}

int pts_view_source(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show, err);
}
