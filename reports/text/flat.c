/* gprof's flat profile. */
#include "reports/prose.h"
#include "reports/text/counters.h"
#include "reports/text/probed_calls.h"

/* MPI and probed functions that no sample hit are listed too, since their calls were counted. */
static const struct pts_grouping flat = {
	"flat", "kkk><~~",
	"SELECT rank, function, is_mpi, iif(is_mpi, NULL, object) AS own_object, object,"
	"  named_caller, self_s AS self, total_s AS total FROM functions"
	" UNION ALL SELECT rank, function, 1, NULL, NULL, NULL, 0.0, 0.0 FROM mpi_calls"
	" UNION ALL SELECT rank, function, 0, NULL, NULL, NULL, 0.0, 0.0 FROM probes"
	"  WHERE function NOT IN (SELECT function FROM functions WHERE chosen(rank)"
	"   UNION ALL SELECT function FROM mpi_calls) ORDER BY 1"
};

#define MEAN(metric) "max(weighted / seconds) FILTER (WHERE metric = '" metric "') AS " metric
#define SHOWN(metric) PTS_METRIC_TEXT(metric, "scaled")

/* clang-format off */
static const char sql[] =
	"WITH " PTS_PROBED ", counted AS ("
	"  SELECT function, 1 AS is_mpi, sum(calls) AS calls, 0 AS partial, 0 AS estimated"
	"  FROM mpi_calls WHERE chosen(rank) GROUP BY function"
	/* A probe counts the functions of one name in all objects together. */
	"  UNION ALL SELECT function, 0, probed_calls, partial, estimated FROM probed"
	"  WHERE function NOT IN (SELECT function FROM flat GROUP BY 1 HAVING count(*) > 1)"
	"), rates AS MATERIALIZED ("
	"  SELECT function, max(scaled) AS scaled, " MEAN("ipc") ", " MEAN("cache_mpki") ","
	"  " MEAN("branch_mpki") " FROM metric_sums"
	"  WHERE metric IN ('ipc', 'cache_mpki', 'branch_mpki') GROUP BY function"
	") SELECT function, object, named_caller, is_mpi, 100 * self_sum / sum(self_sum) OVER (),"
	"  sum(self_mean) OVER (ORDER BY self_mean DESC, total_mean DESC, function, object),"
	"  self_mean, self_min, self_min_rank, self_max, self_max_rank,"
	"  total_mean, total_min, total_min_rank, total_max, total_max_rank,"
	"  calls, " PTS_CALLS_TEXT("calls", "partial", "estimated") ","
	"  iif(partial, NULL, nullif(self_sum, 0) / calls), ipc, cache_mpki, branch_mpki, scaled,"
	"  iif(partial, NULL, nullif(total_sum, 0) / calls), partial,"
	"  " SHOWN("ipc") ", " SHOWN("cache_mpki") ", " SHOWN("branch_mpki") ","
	"  " PTS_FUNCTION_LABEL " ||"
	"  iif(count(*) OVER (PARTITION BY function) > 1, coalesce(' in ' || object, ''), '')"
	" FROM flat LEFT JOIN counted USING (function, is_mpi) LEFT JOIN rates USING (function)"
	" ORDER BY self_mean DESC, total_mean DESC, function, object";
/* clang-format on */

/* Counters are summed over ranks, so a metric needs sums of time to set against them. */
static const char sums_sql[] =
	"SELECT function, 'self_s', self_sum, 0 FROM flat"
	" UNION ALL SELECT function, 'total_s', total_sum, 0 FROM flat"
	" UNION ALL SELECT function, event, value, scaled FROM counters WHERE chosen(rank)";

static bool has_rates(const struct pts_scope *scope)
{
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	struct pts_err ignored; /* The listing will meet it too. */

	return pts_scope_first(scope, "SELECT 1 FROM node_metrics WHERE metric = 'ipc'", &row,
			       &ignored) > 0;
}

static int show(const struct pts_scope *scope, struct pts_err *err)
{
	const struct pts_request *request = scope->request;
	bool several = scope->several, has_total = !several || request->width >= 100;
	bool rates = has_rates(scope), misses = rates && request->width >= (several ? 120 : 100);
	const struct pts_field fields[] = {
		{ "function", NULL, PTS_STYLE_NAME },
		{ "object", NULL, PTS_STYLE_NAME },
		{ "named_caller", NULL, PTS_STYLE_NAME },
		{ "is_mpi" },
		{ "self_pct", "% time", PTS_STYLE_PERCENT },
		{ "cumulative_s", several ? "cumul." : "cumulative", PTS_STYLE_SECONDS },
		PTS_SPREAD_FIELDS("self", several ? "mean" : "self", PTS_STYLE_SECONDS, several),
		PTS_SPREAD_FIELDS("total", has_total ? "total" : NULL, PTS_STYLE_SECONDS, false),
		{ "calls" },
		{ NULL, "calls", PTS_STYLE_COUNT },
		{ "self_per_call_s", several ? NULL : "self/call", PTS_STYLE_DURATION },
		{ "ipc" },
		{ "cache_mpki" },
		{ "branch_mpki" },
		{ "counters_scaled" },
		{ "total_per_call_s" },
		{ "calls_partial" },
		{ NULL, rates ? "IPC" : NULL, PTS_STYLE_COUNT },
		{ NULL, misses ? "cache" : NULL, PTS_STYLE_COUNT },
		{ NULL, misses ? "branch" : NULL, PTS_STYLE_COUNT },
		{ NULL, "name" },
	};
	const struct pts_listing listing = { sql,
					     fields,
					     PTS_COUNT(fields),
					     25,
					     "functions",
					     .heading = "Flat profile",
					     .takes_metrics = true,
					     .extras = sums_sql };
	int rc = pts_scope_group(scope, &flat, err) ?: pts_scope_group(scope, &pts_metric_sums, err) ?: pts_scope_list(scope, &listing, err);

	if (rc || !scope->is_text)
		return rc;
	pts_prose_gap(request);
	pts_prose(request, "", "Seconds on the CPU, summed over threads. %s%s %s%s.",
		  several ? "mean, min and max are a rank's time in the function itself"
			  : "self is the time in the function itself",
		  has_total ? "; total includes what it calls." : ".",
		  pts_probed_calls_legend(scope), several ? ", all ranks together" : "");
	if (rates)
		pts_prose(request, "", "IPC is instructions a cycle%s. ~ marks a scaled count.",
			  misses ? "; cache and branch are misses in 1,000 instructions" : "");
	return pts_prose_samples(scope, err);
}

int pts_view_flat(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show, err);
}
