/* MPI time as waiting and transfer: by kind, rank and call site; who caused it; the efficiencies.
 */
#include <math.h>

#include "reports/examined.h"
#include "reports/prose.h"
#include "reports/scaled.h"

#define OF_RUN " * 100 / (SELECT avg(wall_s) FROM ranks WHERE chosen(rank))"

/* Each rank's MPI time, by kind of wait, then as transfer and unknown. */
#define RANK_KINDS                                                                                 \
	"SELECT rank, kind, seconds FROM waits"                                                    \
	" UNION ALL SELECT rank, 'transfer', transfer_s FROM rank_waits"                           \
	" UNION ALL SELECT rank, 'unknown', coalesce(unknown_s, mpi_s)"                            \
	"  FROM ranks LEFT JOIN rank_waits USING (rank) WHERE coalesce(unknown_s, mpi_s) > 0"
#define KIND_ORDER "kind = 'unknown', kind = 'transfer', time_mean DESC, kind"

/* Each site's means, with the spread of its waiting. */
#define SITE_SPLITS                                                                                \
	"(WITH mpi AS MATERIALIZED (SELECT * FROM site_times),"                                    \
	" waiting AS MATERIALIZED (SELECT * FROM site_waits),"                                     \
	" most AS MATERIALIZED (SELECT function, site, kind, max(time_mean) FROM site_kinds"       \
	"  WHERE kind <> 'unknown' GROUP BY 1, 2),"                                                \
	" unknown AS MATERIALIZED (SELECT * FROM site_kinds WHERE kind = 'unknown')"               \
	" SELECT function, site, most.kind, mpi.time_mean AS mpi_mean,"                            \
	"  wait_mean, wait_min, wait_min_rank, wait_max, wait_max_rank,"                           \
	"  max(0, mpi.time_mean - coalesce(wait_mean, 0) - coalesce(unknown.time_mean, 0))"        \
	"   AS transfer_mean"                                                                      \
	" FROM mpi LEFT JOIN waiting USING (function, site) LEFT JOIN most USING (function, site)" \
	"  LEFT JOIN unknown USING (function, site) WHERE NOT " PTS_IS_OUTSIDE_RUN ")"

#define CAUSE_SHARE "100 * seconds / (SELECT sum(seconds) FROM root_causes)"

static const struct pts_grouping groupings[] = {
	{ "kinds", "k~", "SELECT rank, kind, seconds AS time FROM (" RANK_KINDS ") ORDER BY 1" },
	{ "site_times", "kk~",
	  "SELECT rank, function, site, time_s AS time FROM mpi_sites ORDER BY 1" },
	{ "site_waits", "kk~",
	  "SELECT rank, function, site, seconds AS wait FROM wait_sites"
	  " WHERE kind <> 'unknown' ORDER BY 1" },
	{ "site_kinds", "kkk~",
	  "SELECT rank, function, site, kind, seconds AS time FROM wait_sites ORDER BY 1" },
};

static int list_rows(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ "section" }, { "kind" },    { "rank" },    { "function" },
		{ "site" },    { "culprit" }, { "seconds" }, { "pct" },
	};
	static const char sql[] =
		"WITH shares (kind, share) AS (SELECT key, value FROM efficiencies, json_each("
		"  json_object('parallel', parallel, 'load-balance', load_balance, 'communication',"
		"   communication, 'serialisation', serialisation, 'transfer', transfer))),"
		" site_parts AS (SELECT function, site, kind, time_mean FROM site_kinds UNION ALL"
		"  SELECT function, site, 'transfer', transfer_mean FROM " SITE_SPLITS
		"  WHERE transfer_mean >= 1e-9)"
		" SELECT 'efficiency', kind, NULL, NULL, NULL, NULL, NULL, 100 * share FROM shares"
		" UNION ALL SELECT * FROM (SELECT 'kind', kind, NULL, NULL, NULL, NULL, time_mean,"
		"  time_mean" OF_RUN " FROM kinds ORDER BY " KIND_ORDER ")"
		" UNION ALL SELECT * FROM (SELECT 'site', kind, NULL, function, site, NULL, "
		"time_mean,"
		"  time_mean" OF_RUN " FROM site_parts ORDER BY 7 DESC, 4, 5, 2)"
		" UNION ALL SELECT * FROM (SELECT 'cause', cause, rank, function, NULL,"
		"  nullif(culprit, ''), seconds, " CAUSE_SHARE
		"  FROM root_causes ORDER BY 7 DESC, 3, 4, 2)"
		" UNION ALL SELECT * FROM (SELECT 'rank', kind, rank, NULL, NULL, NULL, seconds,"
		"  100 * seconds / wall_s FROM (" RANK_KINDS ") JOIN ranks USING (rank)"
		"  WHERE chosen(rank) ORDER BY 3, 2)";

	return pts_scope_list(scope, &(struct pts_listing){ sql, fields, PTS_COUNT(fields) }, err);
}

static struct pts_figure percent_in(sqlite3_stmt *row, int column)
{
	struct pts_figure figure = { "n/a" };

	if (isfinite(pts_rows_number(row, column)))
		snprintf(figure.text, sizeof(figure.text), "%.1f%%",
			 100 * pts_rows_number(row, column));
	return figure;
}

static int show_efficiencies(const struct pts_scope *scope, struct pts_err *err)
{
	static const char *const labels[][2] = {
		{ "Parallel efficiency", "of the job's time is spent outside MPI" },
		{ "  Load balance", "the mean time outside MPI, over the greatest" },
		{ "  Communication", "the greatest time outside MPI, over the run's" },
		{ "    Serialisation", "the same, on an ideal network" },
		{ "    Transfer", "the run on an ideal network, over the real one" },
	};
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	int rc = pts_scope_first(scope, "SELECT * FROM efficiencies WHERE parallel NOT NULL", &row,
				 err);

	if (rc <= 0)
		return rc;
	for (int i = 0; i < (int)PTS_COUNT(labels); i++) {
		char label[64];

		snprintf(label, sizeof(label), "%-19s %6.6s  ", labels[i][0],
			 percent_in(row, i).text);
		if (scope->request->width < 80)
			fprintf(scope->request->out, "%.26s\n", label);
		else
			fprintf(scope->request->out, "%s%s\n", label,
				isnan(pts_rows_number(row, i)) ? "needs a replay of traced calls"
							       : labels[i][1]);
	}
	pts_prose_gap(scope->request);
	return 0;
}

static int show_kinds(const struct pts_scope *scope, struct pts_err *err)
{
	const struct pts_field fields[] = {
		{ NULL, "MPI time", PTS_STYLE_NAME },
		{ NULL, "% run", PTS_STYLE_PERCENT },
		PTS_SPREAD_FIELDS("", scope->several ? "mean" : "time", PTS_STYLE_DURATION,
				  scope->several),
	};
	const struct pts_listing listing = {
		"SELECT iif(kind IN ('transfer', 'unknown'), '', 'waiting: ') || kind,"
		" time_mean" OF_RUN ", time_mean, time_min, time_min_rank, time_max, time_max_rank"
		" FROM kinds ORDER BY " KIND_ORDER,
		fields, PTS_COUNT(fields), .ends_in_gap = true
	};

	return pts_scope_list(scope, &listing, err);
}

static int show_causes(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "Caused by", PTS_STYLE_NAME },	   { NULL, "rank", PTS_STYLE_PLAIN },
		{ NULL, "cause", PTS_STYLE_NAME },	   { NULL, "% waiting", PTS_STYLE_PERCENT },
		{ NULL, "all ranks", PTS_STYLE_DURATION }, { NULL, "indirect", PTS_STYLE_DURATION },
	};
	static const struct pts_listing listing = {
		"SELECT iif(function = '[unknown]' AND cause IN ('preempted', 'asleep'),"
		" '[off the CPU]', function), rank, cause || coalesce(': ' || nullif(culprit, ''), "
		"''),"
		" " CAUSE_SHARE
		", seconds, indirect_s FROM root_causes ORDER BY seconds DESC, 2, 1",
		fields,
		PTS_COUNT(fields),
		5,
		"causes",
		.ends_in_gap = true
	};

	return pts_scope_list(scope, &listing, err);
}

static int add_site(const struct pts_scope *scope, sqlite3_stmt *row, struct pts_sheet *sheet,
		    struct pts_err *err)
{
	char *line = sqlite3_mprintf("  in %s", pts_rows_text(row, 1));
	int rc = line ? pts_sheet_add_line(sheet, line, err) : pts_fail_memory(err);

	(void)scope;
	sqlite3_free(line);
	return rc;
}

static int show_sites(const struct pts_scope *scope, struct pts_err *err)
{
	const struct pts_field fields[] = {
		{ NULL, "Call site", PTS_STYLE_NAME },
		{ NULL },
		{ NULL, "mostly", PTS_STYLE_NAME },
		{ NULL, "transfer", PTS_STYLE_DURATION },
		PTS_SPREAD_FIELDS("", "waiting", PTS_STYLE_DURATION, scope->several),
	};
	const struct pts_listing listing = {
		"SELECT function, site, kind, transfer_mean, wait_mean, wait_min, wait_min_rank,"
		" wait_max, wait_max_rank FROM " SITE_SPLITS " WHERE wait_mean > 0"
		" ORDER BY wait_mean DESC, 1, 2",
		fields,
		PTS_COUNT(fields),
		6,
		"call sites",
		add_site,
		true
	};

	return pts_scope_list(scope, &listing, err);
}

static int show_ranks(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "Rank", PTS_STYLE_PLAIN },	  { NULL, "MPI", PTS_STYLE_DURATION },
		{ NULL, "waiting", PTS_STYLE_DURATION },  { NULL, "% run", PTS_STYLE_PERCENT },
		{ NULL, "transfer", PTS_STYLE_DURATION }, { NULL, "unknown", PTS_STYLE_DURATION },
		{ NULL, "mostly", PTS_STYLE_NAME },
	};
	static const struct pts_listing listing = {
		"SELECT rank, mpi_s, waiting_s, 100 * waiting_s / wall_s, transfer_s,"
		" coalesce(unknown_s, mpi_s), coalesce((SELECT kind FROM waits"
		"  WHERE waits.rank = ranks.rank ORDER BY seconds DESC), '')"
		" FROM ranks LEFT JOIN rank_waits USING (rank) WHERE chosen(rank)"
		" ORDER BY waiting_s DESC, rank",
		fields,
		PTS_COUNT(fields),
		8,
		"ranks",
		.ends_in_gap = true
	};

	return scope->several ? pts_scope_list(scope, &listing, err) : 0;
}

static void explain(const struct pts_scope *scope)
{
	const struct pts_request *request = scope->request;
	double examined = pts_waits_examined(scope->db);

	if (scope->is_text)
		pts_prose(
			request, "",
			"A call waits until its last partner arrives, and then transfers; unknown "
			"time lacks a traced call or partner. A cause is what made other ranks "
			"wait, indirectly if through a chain of waits.%s",
			request->ranks.ranges.count
				? " Efficiencies and causes are of the whole job."
				: "");
	if (examined < PTS_ALL_EXAMINED)
		pts_prose(request, "Note: ", "%s Those calls are %s of the time in MPI.",
			  pts_scaled_remark(scope->db).text, pts_traced_percent(examined).text);
}

static int warn_of_preemption(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	int rc = pts_scope_first(
		scope,
		"SELECT min(1, sum(preempted_s) / sum(transfer_s)) AS share FROM rank_waits"
		" JOIN ranks USING (rank) WHERE chosen(rank)"
		" HAVING share > 0.2 AND sum(preempted_s) > sum(wall_s) / 100",
		&row, err);

	if (rc > 0)
		pts_prose(scope->request, "Note: ",
			  "For up to %.0f%% of the transfer time, the rank had lost its CPU. A "
			  "faster "
			  "network would not shorten that.",
			  100 * pts_rows_number(row, 0));
	return rc < 0 ? rc : 0;
}

static int show(const struct pts_scope *scope, struct pts_err *err)
{
	const char *lack = pts_waits_lack(scope->db);
	int rc = 0;

	pts_prose_heading(scope, "Waiting");
	for (size_t i = 0; !rc && i < PTS_COUNT(groupings); i++)
		rc = pts_scope_group(scope, &groupings[i], err);
	rc = rc ?: scope->is_text ? show_efficiencies(scope, err) : list_rows(scope, err);
	if (!rc && lack)
		pts_prose(scope->request, "", "Waiting is n/a: %s.", lack);
	if (rc || lack)
		return rc;
	if (scope->is_text)
		rc = show_kinds(scope, err) ?: show_causes(scope, err) ?: show_sites(scope, err) ?: show_ranks(scope, err);
	if (!rc)
		explain(scope);
	return rc ?: warn_of_preemption(scope, err);
}

int pts_view_waits(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show, err);
}
