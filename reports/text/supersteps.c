/* The supersteps, each with its BSP cost beside the measured time, and what each rank did in it. */
#include <math.h>

#include "analysis/machine.h"
#include "reports/examined.h"
#include "reports/prose.h"

enum {
	USUAL_STEPS = 12,
	STEPS_BY_RANK = 4,
	FEW_RANKS = 4,
	COLUMN_SITE = 2
};

#define CHOSEN_STEPS                                                                               \
	"chosen_steps AS MATERIALIZED (SELECT *, 100 * seconds / sum(seconds) OVER () AS share,"   \
	" row_number() OVER (ORDER BY seconds DESC, step) AS place FROM supersteps"                \
	" WHERE world IN (SELECT world FROM ranks WHERE chosen(rank)))"

/* Takes g and l, which rows, the cost, and the columns and join that CSV and JSON add. */
static const char steps_sql[] =
	"WITH machine (g, l) AS (VALUES (%s, %s)), " CHOSEN_STEPS ", costs AS ("
	"  SELECT *, iif(h_bytes, h_bytes * g, 0.0) AS hg,"
	"   iif(synchronized, repeats * l, 0.0) AS ls FROM chosen_steps, machine WHERE place <= %ld"
	") SELECT step, function, site, coalesce(function, site), world, repeats, share, seconds,"
	"  %s, w_s, hg, ls, h_bytes, each_s, w_each_s, h_each_bytes, scaled, g, l %s"
	" FROM costs %s ORDER BY step";

/* The ranks of other worlds have no part in a step, so they must not count as 0. */
#define LOADS_SQL(steps)                                                                           \
	"SELECT step, avg(compute_s) AS compute_mean, max(compute_s) AS compute_max,"              \
	" rank_of_max(rank, compute_s) AS compute_rank, avg(bytes_in) AS in_mean,"                 \
	" max(bytes_in) AS in_max, rank_of_max(rank, bytes_in) AS in_rank,"                        \
	" avg(bytes_out) AS out_mean, max(bytes_out) AS out_max,"                                  \
	" rank_of_max(rank, bytes_out) AS out_rank"                                                \
	" FROM superstep_ranks WHERE chosen(rank) " steps " GROUP BY step"

#define LONGEST_STEPS "AND step IN (SELECT step FROM chosen_steps WHERE place <= %ld)"

/* clang-format off */
#define LOAD_FIELDS(key, unit, title, style, shown)                                                \
	{ key "_mean" unit, (shown) ? (title) : NULL, style },                                     \
	{ key "_max" unit, (shown) ? "max" : NULL, style },                                        \
	{ key "_max_rank", (shown) ? "" : NULL, PTS_STYLE_HOLDER }
#define ALL_LOAD_FIELDS(shown)                                                                     \
	LOAD_FIELDS("compute", "_s", "compute", PTS_STYLE_SECONDS, shown),                         \
	LOAD_FIELDS("bytes_in", "", "in", PTS_STYLE_BYTES, shown),                                 \
	LOAD_FIELDS("bytes_out", "", "out", PTS_STYLE_BYTES, shown)
/* clang-format on */

struct overview {
	double steps, synchronizations, g, l, fitted;
	bool is_scaled;
	long usual_steps;
	bool has_open_end, g_is_replayed;
};

static struct pts_figure sql_number(double number)
{
	return isfinite(number) ? PTS_FIGURE("%.17e", number) : PTS_FIGURE("NULL");
}

/* Takes over sql, which is NULL without memory. */
static int list(const struct pts_scope *scope, char *sql, struct pts_listing listing,
		struct pts_err *err)
{
	listing.sql = sql;
	int rc = sql ? pts_scope_list(scope, &listing, err) : pts_fail_memory(err);

	sqlite3_free(sql);
	return rc;
}

static int add_site(const struct pts_scope *scope, sqlite3_stmt *row, struct pts_sheet *sheet,
		    struct pts_err *err)
{
	char line[1024];

	(void)scope;
	if (*(pts_rows_text(row, COLUMN_SITE) ?: "[") == '[')
		return 0;
	snprintf(line, sizeof(line), "        in %s", pts_rows_text(row, COLUMN_SITE));
	return pts_sheet_add_line(sheet, line, err);
}

static int show_steps(const struct pts_scope *scope, const struct overview *overview,
		      struct pts_err *err)
{
	bool is_wide = scope->request->width >= 100;
	const struct pts_field fields[] = {
		{ "step", "step" },
		{ "function" },
		{ "site" },
		{ NULL, "ends with", PTS_STYLE_NAME },
		{ "world" },
		{ "repeats", "repeats", PTS_STYLE_COUNT },
		{ "run_pct", "%", PTS_STYLE_PERCENT },
		{ "seconds", "measured", PTS_STYLE_SECONDS },
		{ "cost_s", "w+hg+l", PTS_STYLE_SECONDS },
		{ "w_s", "w", PTS_STYLE_SECONDS },
		{ "hg_s", is_wide ? "hg" : NULL, PTS_STYLE_SECONDS },
		{ "l_s", is_wide ? "l" : NULL, PTS_STYLE_SECONDS },
		{ "h_bytes" },
		{ "each_s", is_wide ? "time each" : NULL, PTS_STYLE_DURATION },
		{ "w_each_s" },
		{ "h_each_bytes", "h each", PTS_STYLE_BYTES },
		{ "scaled" },
		{ "g_s_per_byte" },
		{ "l_each_s" },
		ALL_LOAD_FIELDS(false),
	};
	const size_t load_fields = 9;
	long limit = pts_scope_limit(scope, overview->usual_steps);
	char *sql = sqlite3_mprintf(
		steps_sql, sql_number(overview->g).text, sql_number(overview->l).text, limit,
		scope->request->machine ? "w_s + hg + ls" : "cost_s",
		scope->is_text ? ""
			       : ", compute_mean, compute_max, compute_rank, in_mean, in_max,"
				 " in_rank, out_mean, out_max, out_rank",
		scope->is_text ? "" : "LEFT JOIN (" LOADS_SQL("") ") USING (step)");
	int rc = list(scope, sql,
		      (struct pts_listing){ .fields = fields,
					    .field_count = PTS_COUNT(fields) -
							   (scope->is_text ? load_fields : 0),
					    .annotate = add_site },
		      err);

	if (!rc)
		pts_prose_omitted(scope->request, limit, (long)overview->steps,
				  "steps, the longest");
	return rc;
}

static int show_ranks(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field single[] = {
		{ NULL, "step", PTS_STYLE_COUNT },	{ NULL, "rank" },
		{ NULL, "compute", PTS_STYLE_SECONDS }, { NULL, "in", PTS_STYLE_BYTES },
		{ NULL, "out", PTS_STYLE_BYTES },
	};
	static const struct pts_field spread[] = { { NULL, "step" }, ALL_LOAD_FIELDS(true) };
	bool is_few = scope->ranks.numbers.count <= FEW_RANKS;
	struct pts_request unlimited = *scope->request;
	struct pts_scope all_rows = *scope;
	char *sql = sqlite3_mprintf(
		is_few ? "WITH " CHOSEN_STEPS
			 " SELECT iif(step = lag(step) OVER (ORDER BY step, rank),"
			 " '', step), rank, compute_s, bytes_in, bytes_out FROM superstep_ranks"
			 " WHERE chosen(rank) " LONGEST_STEPS " ORDER BY step, rank"
		       : "WITH " CHOSEN_STEPS " " LOADS_SQL(LONGEST_STEPS),
		pts_scope_limit(scope, is_few ? STEPS_BY_RANK : USUAL_STEPS));

	unlimited.limit = 0;
	all_rows.request = &unlimited;
	pts_prose(scope->request, "", "%s in the longest steps, summed over their repeats:",
		  is_few ? "Each rank's part" : "The ranks' mean and maximum (and its rank)");
	return list(
		&all_rows, sql,
		(struct pts_listing){ .fields = is_few ? single : spread,
				      .field_count = is_few ? PTS_COUNT(single) : PTS_COUNT(spread),
				      .ends_in_gap = true },
		err);
}

static void explain_costs(const struct pts_request *request, const struct overview *overview)
{
	static const char cure[] = "--machine FILE takes both from ptsample calibrate";
	struct pts_figure g = PTS_FIGURE("n/a"), l = pts_figure_of(PTS_STYLE_DURATION, overview->l);

	if (isfinite(overview->g))
		g = PTS_FIGURE("%.3g ns a byte", overview->g * 1e9);
	if (request->machine)
		pts_prose(request, "", "g is %s and l is %s, from the machine file.%s", g.text,
			  l.text,
			  isfinite(overview->g + overview->l)
				  ? ""
				  : " ptsample calibrate writes one that has both.");
	else if (overview->g_is_replayed)
		pts_prose(request, "",
			  "g is %s and l is %s: estimates. g is what the network cost the replay "
			  "of this run, for each byte of h; %s.",
			  g.text, l.text, cure);
	else if (isfinite(overview->g))
		pts_prose(
			request, "",
			"g is %s and l is %s: estimates, fitted to %s supersteps of this run; %s.",
			g.text, overview->l ? l.text : "too small to tell",
			pts_figure_count(overview->fitted).text, cure);
	else if (isfinite(overview->l))
		pts_prose(request, "",
			  "l is %s: an estimate, fitted to this run. g is n/a: too few supersteps "
			  "show what bytes cost; %s.",
			  l.text, cure);
	else
		pts_prose(
			request, "",
			"g and l are n/a: this run's supersteps are too few, or too much alike, to "
			"fit them; %s.",
			cure);
}

static void explain(const struct pts_scope *scope, const struct overview *overview)
{
	const struct pts_request *request = scope->request;

	if (!overview->synchronizations)
		pts_prose(
			request, "",
			"No global synchronization was traced, so the run is one superstep: no "
			"blocking barrier or all-to-all, such as MPI_Allreduce, took in all ranks. "
			"The views imbalance and waits need none.");
	else if (scope->is_text)
		pts_prose(
			request, "",
			"A superstep ends when the last rank leaves a barrier or all-to-all of all "
			"ranks. w is its longest computation, and h the most bytes that one rank "
			"sends or receives. Seconds are summed over a step's repeats. A step that "
			"takes much more than its cost has waits within it: see the view waits.");
	if (overview->synchronizations || request->machine)
		explain_costs(request, overview);
	if (overview->is_scaled)
		pts_prose(request, "",
			  "Only a part of the run was examined: sums are estimates, scaled up from "
			  "it. "
			  "The figures for each repeat are as measured.%s",
			  overview->has_open_end
				  ? " [end not traced] is time whose synchronization fell "
				    "between tracing windows; --trace all keeps every one."
				  : "");
}

static int read_overview(const struct pts_scope *scope, struct overview *overview,
			 struct pts_err *err)
{
	const struct pts_machine *machine = scope->request->machine;
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	int rc = pts_scope_first(scope,
				 "WITH " CHOSEN_STEPS " SELECT count(*), total(synchronized),"
				 " g_s_per_byte, l_s, supersteps, total(scaled), total(share >= "
				 "0.1), "
				 " total(repeats IS NULL AND share >= 0.1), g_is_replayed"
				 " FROM chosen_steps, superstep_fit",
				 &row, err);

	if (rc < 0)
		return rc;
	*overview = (struct overview){ pts_rows_number(row, 0),
				       pts_rows_number(row, 1),
				       machine ? machine->bsp_g : pts_rows_number(row, 2),
				       machine ? machine->bsp_l : pts_rows_number(row, 3),
				       pts_rows_number(row, 4),
				       pts_rows_number(row, 5) > 0,
				       USUAL_STEPS,
				       pts_rows_number(row, 7) > 0,
				       pts_rows_number(row, 8) > 0 };
	/* A program's set-up has dozens of steps that take no time. */
	if (overview->steps > USUAL_STEPS)
		overview->usual_steps = pts_clamp(sqlite3_column_int(row, 6), 1, USUAL_STEPS);
	return 0;
}

static int show(const struct pts_scope *scope, struct pts_err *err)
{
	struct overview overview;
	int rc = read_overview(scope, &overview, err);

	if (rc)
		return rc;
	pts_prose_heading(scope, "Supersteps");
	rc = show_steps(scope, &overview, err);
	if (!rc && !overview.steps)
		pts_prose(scope->request, "", "Supersteps are n/a: %s.",
			  pts_waits_lack(scope->db) ?: "no call of these ranks was traced");
	if (rc || !overview.steps)
		return rc;
	pts_prose_gap(scope->request);
	rc = scope->is_text ? show_ranks(scope, err) : 0;
	if (!rc)
		explain(scope, &overview);
	return rc;
}

int pts_view_supersteps(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show, err);
}
