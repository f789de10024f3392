#include "reports/text/summary.h"

#include <limits.h>
#include <math.h>

#include "reports/coverage.h"
#include "reports/escape.h"
#include "reports/examined.h"
#include "reports/html/report.h"
#include "reports/output.h"
#include "reports/prose.h"
#include "reports/text/counters.h"
#include "reports/text/findings.h"
#include "reports/text/overhead.h"
#include "reports/text/rank_figures.h"
#include "reports/text/summary_tables.h"

#define SCREEN_LINES 30

/* The one row of figures: its key in CSV and JSON, and the SQL that gives it. */
#define FIGURES(X)                                                                                 \
	X(command, "command")                                                                      \
	X(ranks, "ranks")                                                                          \
	X(nodes, "nodes")                                                                          \
	X(mpi_library, "mpi_library")                                                              \
	X(elapsed_s, "elapsed_s")                                                                  \
	X(exit_status, "exit_status")                                                              \
	X(complete, "complete")                                                                    \
	X(wall_max_s, "longest")                                                                   \
	X(compute_pct, "100 * compute / wall")                                                     \
	X(mpi_pct, "100 * mpi / wall")                                                             \
	X(off_cpu_pct, "100 * off_cpu / wall")                                                     \
	X(parallel_efficiency_pct, "iif(is_mpi, 100 * useful / scaled_longest, NULL)")             \
	X(load_balance_pct, "iif(is_mpi, 100 * useful / most_useful, NULL)")                       \
	X(cpu_s, "(SELECT total(self_s) FROM functions WHERE chosen(rank))")                       \
	X(outside_mean_s, "outside")                                                               \
	X(mpi_calls, "iif(is_mpi AND attached IS NOT 1, calls, NULL)")                             \
	X(messages, "iif(is_mpi AND attached IS NOT 1, messages, NULL)")                           \
	X(message_bytes, "iif(is_mpi AND attached IS NOT 1, bytes, NULL)")                         \
	X(sampler, "sampler")                                                                      \
	X(rate_hz, "rate_hz")                                                                      \
	X(samples, "samples")                                                                      \
	X(lost_samples, "lost_samples")                                                            \
	X(lost_events, "lost_events")                                                              \
	X(whole_stacks_pct, "100.0 * whole / samples")                                             \
	X(traced_pct, "100 * traced_fraction")                                                     \
	X(clock_method, "clock_method")                                                            \
	X(clock_error_s, "clock_error_s")                                                          \
	X(trace, "trace")                                                                          \
	X(overhead_pct, "(" PTS_OF_DEAREST_RANK("overhead_pct") ")")                               \
	X(budget_pct, "(" PTS_OF_DEAREST_RANK("budget_pct") ")")                                   \
	X(findings, "(SELECT count(*) FROM " PTS_CHOSEN_FINDINGS ")")                              \
	X(mpi_waiting_pct, "100 * waiting / wall")                                                 \
	X(mpi_transfer_pct, "100 * transfer / wall")                                               \
	X(mpi_unknown_pct,                                                                         \
	  "100 * (mpi - coalesce(waiting + transfer, 0)) / iif(is_mpi, wall, NULL)")               \
	X(finding_list, PTS_FINDINGS_AS_JSON)                                                      \
	X(frozen_s, "frozen_s")                                                                    \
	X(paused_mean_s, "paused")                                                                 \
	X(attached, "attached IS 1")                                                               \
	X(job_ranks, "job_ranks")

#define AS_COLUMN(key, sql) FIGURE_##key,
#define AS_FIELD(key, sql)                                                                         \
	{ #key, NULL, FIGURE_##key == FIGURE_finding_list ? PTS_STYLE_JSON : PTS_STYLE_PLAIN },
#define AS_SQL(key, sql) sql ", "

enum figure {
	FIGURES(AS_COLUMN) FIGURE_is_mpi
};

static const char figures_sql[] = "SELECT " FIGURES(
	AS_SQL) "is_mpi FROM (SELECT *, mpi_library IS NOT NULL OR"
		"  EXISTS (SELECT 1 FROM mpi_calls) AS is_mpi FROM run),"
		" (SELECT count(*) AS ranks, count(DISTINCT host) AS nodes, max(wall_s) AS longest,"
		"  sum(iif(coalesce(mpi_s, compute_s) IS NULL, NULL, wall_s)) AS wall,"
		"  sum(compute_s) AS compute, sum(mpi_s) AS mpi,"
		"  sum(iif(coalesce(mpi_s, compute_s) IS NULL, NULL, off_cpu_s)) AS off_cpu,"
		"  avg(factor * (wall_s - mpi_s)) AS useful, max(factor * wall_s) AS "
		"scaled_longest,"
		"  max(factor * (wall_s - mpi_s)) AS most_useful, avg(paused_s) AS paused, "
		"avg(outside_s) AS outside,"
		"  sum(samples) AS samples, sum(complete_stacks) AS whole"
		"  FROM ranks JOIN _pause_factors USING (rank) WHERE chosen(rank)),"
		" (SELECT sum(waiting_s) AS waiting, sum(transfer_s) AS transfer FROM rank_waits"
		"  WHERE chosen(rank) AND transfer_s NOT NULL),"
		" (SELECT coalesce(sum(calls), 0) AS calls FROM mpi_calls WHERE chosen(rank)),"
		" (SELECT coalesce(sum(messages), 0) AS messages, coalesce(sum(bytes), 0) AS bytes"
		"  FROM pairs WHERE chosen(src))";

#define NUMBER(key) pts_rows_number(figures, FIGURE_##key)
#define TEXT(key) pts_rows_text(figures, FIGURE_##key)
#define SHOWN(style, key) pts_figure_of(PTS_STYLE_##style, NUMBER(key)).text

/* Rounds towards the middle at the ends, so that 100% and 0% mean all and none. */
static struct pts_figure percent(double share, int decimals)
{
	struct pts_figure figure = { "n/a" };
	double step = pow(10, -decimals);

	if (decimals && share > 0 && share < 100)
		share = fmin(fmax(share, step), 100 - step);
	if (isfinite(share))
		snprintf(figure.text, sizeof(figure.text), "%.*f%%", share == 100 ? 0 : decimals,
			 share);
	return figure;
}

static void show_header(const struct pts_request *request, sqlite3_stmt *figures)
{
	const char *command = TEXT(command) ?: "";
	PTS_AUTO(memory) char *shown = pts_escape_terminal(command, strlen(command));
	char job[256] = "", frozen[48] = "", end[32] = "not finished", of_all[32] = "";

	if (request->running)
		strcpy(end, "still running");
	if (shown)
		pts_escape_shorten(shown, request->width - strlen("ptsample: "));
	fprintf(request->out, "ptsample: %s\n", shown ?: "");
	if (TEXT(job_ranks))
		snprintf(of_all, sizeof(of_all), " of %.0f", NUMBER(job_ranks));
	if (NUMBER(is_mpi) || NUMBER(ranks) > 1 || NUMBER(job_ranks) > 1)
		snprintf(job, sizeof(job), "%.0f%s rank%s on %.0f node%s | %.60s | ", NUMBER(ranks),
			 of_all, pts_plural(fmax(NUMBER(ranks), NUMBER(job_ranks))), NUMBER(nodes),
			 pts_plural(NUMBER(nodes)),
			 TEXT(mpi_library)
				 ?: NUMBER(is_mpi) ? "MPI"
						   : "no MPI seen");
	if (TEXT(exit_status))
		snprintf(end, sizeof(end), "exit %.0f", NUMBER(exit_status));
	if (NUMBER(frozen_s) > 0)
		snprintf(frozen, sizeof(frozen), ", and %.20s frozen", SHOWN(DURATION, frozen_s));
	if (NUMBER(attached))
		pts_prose(request, "          ", "%sattached for %s%s", job,
			  SHOWN(DURATION, elapsed_s), frozen);
	else
		pts_prose(request, "          ", "%s%s%s | %s", job, SHOWN(DURATION, elapsed_s),
			  frozen, end);
}

static void describe_mpi(const struct pts_scope *scope, sqlite3_stmt *figures, char *text,
			 size_t size)
{
	const char *about = pts_waits_examined(scope->db) < PTS_ALL_EXAMINED ? "~" : "";
	char unknown[96] = "";

	if (isnan(NUMBER(mpi_waiting_pct))) {
		snprintf(text, size, "MPI %s", percent(NUMBER(mpi_pct), 0).text);
		return;
	}
	if (NUMBER(mpi_unknown_pct) >= 1)
		snprintf(unknown, sizeof(unknown), "   MPI unknown %s",
			 percent(NUMBER(mpi_unknown_pct), 0).text);
	snprintf(text, size, "MPI waiting %s%s   MPI transfer %s%s%s", about,
		 percent(NUMBER(mpi_waiting_pct), 0).text, about,
		 percent(NUMBER(mpi_transfer_pct), 0).text, unknown);
}

static void show_shares(const struct pts_scope *scope, sqlite3_stmt *figures)
{
	FILE *out = scope->request->out;
	char mpi[320], span[96];

	if (isnan(NUMBER(compute_pct)) || (!NUMBER(is_mpi) && !NUMBER(samples)))
		return;
	if (!NUMBER(is_mpi)) {
		fprintf(out, "CPU time %s in all threads   Main thread: on CPU %s, off CPU %s\n\n",
			SHOWN(DURATION, cpu_s), percent(NUMBER(compute_pct), 0).text,
			percent(NUMBER(off_cpu_pct), 0).text);
		return;
	}
	describe_mpi(scope, figures, mpi, sizeof(mpi));
	snprintf(span, sizeof(span), "   of %s %s", SHOWN(DURATION, wall_max_s),
		 scope->request->window.region			 ? "in the region"
		 : NUMBER(paused_mean_s) > 0 || NUMBER(attached) ? "recorded"
								 : "after MPI_Init");

	bool span_goes_below = scope->several && !isnan(NUMBER(mpi_waiting_pct));

	pts_prose(scope->request, "", "Compute %s   %s   Off CPU %s%s",
		  percent(NUMBER(compute_pct), 0).text, mpi, percent(NUMBER(off_cpu_pct), 0).text,
		  span_goes_below ? "" : span);
	if (scope->several)
		fprintf(out, "Parallel efficiency %s   Load balance %s%s\n",
			percent(NUMBER(parallel_efficiency_pct), 0).text,
			percent(NUMBER(load_balance_pct), 0).text, span_goes_below ? span : "");
	fputc('\n', out);
}

static void describe_clocks(sqlite3_stmt *figures, char *text, size_t size)
{
	const char *method = TEXT(clock_method) ?: "";

	if (NUMBER(clock_error_s) > 0)
		snprintf(text, size, ", clocks within %s", SHOWN(DURATION, clock_error_s));
	else if (!strcmp(method, "messages"))
		snprintf(text, size, ", clock error unknown");
	else if (*method && !TEXT(clock_error_s))
		snprintf(text, size, ", nodes aligned by %s only", method);
}

static void describe_tracing(sqlite3_stmt *figures, char *text, size_t size)
{
	bool in_windows = !strcmp(TEXT(trace) ?: "", "auto") && NUMBER(traced_pct) < 100 &&
			  NUMBER(lost_events) == 0;

	snprintf(text, size,
		 in_windows
			 ? ", %s of calls traced, in windows; MPI time outside them is from samples"
			 : ", %s traced",
		 percent(NUMBER(traced_pct), 1).text);
}

static void show_quality(const struct pts_request *request, sqlite3_stmt *figures)
{
	const char *sampler = TEXT(sampler) ?: "no sampler";
	char lost[160] = "none lost", whole[96] = "", traced[128] = "", clocks[96] = "";

	if (NUMBER(lost_samples) != 0 || NUMBER(lost_events) > 0)
		snprintf(lost, sizeof(lost), "lost samples %s, lost events %s",
			 SHOWN(COUNT, lost_samples), SHOWN(COUNT, lost_events));
	if (NUMBER(samples) > 0)
		snprintf(whole, sizeof(whole), ", %s whole stacks",
			 percent(NUMBER(whole_stacks_pct), 1).text);
	if (NUMBER(is_mpi) && NUMBER(attached))
		snprintf(traced, sizeof(traced), ", MPI time from stacks");
	else if (NUMBER(is_mpi))
		describe_tracing(figures, traced, sizeof(traced));
	describe_clocks(figures, clocks, sizeof(clocks));
	pts_prose(request, "Quality   ", "%s, %s sample%s, %s%s%s%s",
		  strcmp(sampler, "ebpf") ? sampler : "eBPF", SHOWN(COUNT, samples),
		  pts_plural(NUMBER(samples)), lost, whole, traced, clocks);
}

/* Nodes choose for themselves; this speaks of the poorest choice. */
static int show_better_sampler(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	int rc = pts_scope_first(
		scope,
		"SELECT sampler = 'timer' FROM nodes WHERE sampler IN ('perf', 'timer')"
		" AND host IN (SELECT host FROM ranks WHERE chosen(rank)) ORDER BY 1 DESC",
		&row, err);

	if (rc > 0)
		pts_prose(scope->request, "Sampler   ", "%s: ptsample doctor",
			  pts_rows_number(row, 0) ? "perf would add exact time off the CPU, and "
						    "eBPF kernel stacks too"
						  : "eBPF would add kernel stacks, and say which "
						    "function caused [system]");
	return rc < 0 ? rc : 0;
}

static int show_last_calls(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	int rc = pts_scope_first(scope,
				 "SELECT group_concat(text, '; ') || iif(max(kinds) > 3,"
				 "  '; see ranks.last_call for the rest', '') FROM ("
				 "  SELECT 'rank ' || min(rank) || iif(count(*) > 1, ' and ' ||"
				 "   (count(*) - 1) || ' more', '') || ' in ' || last_call AS text,"
				 "   count(*) OVER () AS kinds FROM ranks"
				 "  WHERE chosen(rank) AND last_call IS NOT NULL"
				 "  GROUP BY last_call ORDER BY count(*), min(rank) LIMIT 3)",
				 &row, err);

	if (rc > 0 && pts_rows_text(row, 0))
		pts_prose(scope->request, scope->request->running ? "Now       " : "Ended     ",
			  "%s", pts_rows_text(row, 0));
	return rc < 0 ? rc : 0;
}

static int show_footer(const struct pts_scope *scope, sqlite3_stmt *figures, struct pts_err *err)
{
	const struct pts_request *request = scope->request;

	if (NUMBER(is_mpi) && NUMBER(attached))
		pts_prose(request, "Traffic   ", "n/a: " PTS_ATTACHED_REASON);
	else if (NUMBER(is_mpi))
		pts_prose(request, "Traffic   ", "%s in %s point-to-point message%s; %s MPI call%s",
			  SHOWN(BYTES, message_bytes), SHOWN(COUNT, messages),
			  pts_plural(NUMBER(messages)), SHOWN(COUNT, mpi_calls),
			  pts_plural(NUMBER(mpi_calls)));
	/* Starting MPI always takes a little. */
	if (NUMBER(outside_mean_s) >= fmax(0.25, NUMBER(wall_max_s) / 10))
		pts_prose(request, "Left out  ",
			  "%s of CPU time a rank before MPI_Init and after MPI_Finalize",
			  SHOWN(DURATION, outside_mean_s));
	show_quality(request, figures);

	int rc = pts_overhead_show(scope, err) ?: pts_counters_summarize(scope, err);

	rc = rc ?: pts_rank_metrics_summarize(scope, err) ?: show_better_sampler(scope, err);
	return rc ?: show_last_calls(scope, err) ?: pts_prose_notes(request, "Note      ", 3, err);
}

static int show_next_step(const struct pts_request *request, sqlite3_stmt *figures,
			  struct pts_err *err)
{
	PTS_AUTO(memory) char *dir = pts_escape_shell(request->dir);
	const char *start = request->dir[0] == '-' ? "./" : "";
	char page[PATH_MAX];

	if (!dir)
		return pts_fail_memory(err);
	if (!(NUMBER(samples) > 0) && !NUMBER(is_mpi))
		return 0;
	snprintf(page, sizeof(page), "%s/" PTS_HTML_FILE, request->dir);
	fputs("\nNext: ", request->out);
	if (!access(page, R_OK))
		fprintf(request->out, "open %s%s/" PTS_HTML_FILE ", or run ", start, dir);
	fprintf(request->out, "ptsample report %s%s %s\n", start, dir,
		NUMBER(samples) > 0 ? "callgraph" : "mpi");
	return 0;
}

static int show_opening(const struct pts_scope *scope, sqlite3_stmt *figures, struct pts_err *err)
{
	show_header(scope->request, figures);

	int rc = pts_coverage_show(scope, "          ", err);

	pts_prose_gap(scope->request);
	show_shares(scope, figures);
	rc = rc ?: pts_prose_if_unsampled(scope, err);

	if (!(NUMBER(samples) > 0))
		pts_prose_gap(scope->request);
	return rc ?: pts_findings_show(scope, err);
}

static int show_closing(const struct pts_scope *scope, sqlite3_stmt *figures, struct pts_err *err)
{
	int rc = NUMBER(samples) > 0 ? pts_findings_show_checks(scope, err) : 0;

	rc = rc ?: show_footer(scope, figures, err);
	return rc ?: show_next_step(scope->request, figures, err);
}

typedef int part(const struct pts_scope *scope, sqlite3_stmt *figures, struct pts_err *err);

/* Writes a part to *text, which the caller frees, and takes its lines off *room. */
static int draft(const struct pts_scope *scope, part *show_part, sqlite3_stmt *figures, char **text,
		 int *room, struct pts_err *err)
{
	struct pts_request request = *scope->request;
	struct pts_scope drafting = *scope;
	size_t size;

	request.out = open_memstream(text, &size);
	if (!request.out)
		return pts_fail_memory(err);
	drafting.request = &request;

	int rc = show_part(&drafting, figures, err);

	if (fclose(request.out))
		return pts_fail_memory(err);
	for (size_t i = 0; i < size; i++)
		*room -= (*text)[i] == '\n';
	return rc;
}

/* The tables get what the sentences leave of one screen. */
static int show_text(const struct pts_scope *scope, sqlite3_stmt *figures, struct pts_err *err)
{
	PTS_AUTO(memory) char *opening = NULL;
	PTS_AUTO(memory) char *closing = NULL;
	int room = SCREEN_LINES;
	int rc = draft(scope, show_opening, figures, &opening, &room, err)
			 ?: draft(scope, show_closing, figures, &closing, &room, err);

	if (rc)
		return rc;
	fputs(opening, scope->request->out);
	rc = pts_summary_show_tables(scope, NUMBER(is_mpi), room, err);
	if (!rc)
		fputs(closing, scope->request->out);
	return rc;
}

static int show(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = { FIGURES(AS_FIELD) };
	static const struct pts_listing listing = { figures_sql, fields, PTS_COUNT(fields) };
	PTS_AUTO(rows) sqlite3_stmt *figures = NULL;

	if (!scope->is_text)
		return pts_scope_list(scope, &listing, err)
			       ?: pts_prose_notes(scope->request, "Note: ", PTS_USUAL_NOTES, err);
	int rc = pts_scope_first(scope, figures_sql, &figures, err);

	return rc <= 0 ? rc : show_text(scope, figures, err);
}

int pts_view_summary(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show, err);
}

int pts_summary_print(struct pts_profile *profile, const char *dir, FILE *out, struct pts_err *err)
{
	const struct pts_request request = {
		.profile = profile,
		.dir = dir,
		.out = out,
		.remarks = out,
		.window = { -INFINITY, INFINITY },
		.width = pts_output_width(out),
		.limit = -1,
	};

	return pts_view_summary(&request, err) ?: pts_stream_flush(out, err);
}
