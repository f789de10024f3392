#include "reports/text/overhead.h"

#include <math.h>

#include "reports/prose.h"

/* An excess below this is not worth a line. */
#define LEAST_EXCESS_S 1e-3
/* In a run shorter than this, the agent's start and the first burst of events weigh heavily. */
#define SHORT_RUN_S 10
/* The samples' part of a budget that is spent as planned is at most this. */
#define SAMPLERS_SHARE 0.6
/* Storing an event costs the agent far less than this many times what writing it costs the shim. */
#define AGENT_PER_SHIM 50

#define MARKS_MOST                                                                                 \
	" (SELECT total(calls) FROM regions r WHERE r.rank = costs.rank)"                          \
	" + (SELECT total(count) FROM user_counters u WHERE u.rank = costs.rank)"                  \
	" > (SELECT total(calls) FROM mpi_calls m WHERE m.rank = costs.rank)"
/* A probed call costs about as much as a sample, and both count as the sampler's. */
#define PROBES_MOST " (SELECT total(calls) FROM probes p WHERE p.rank = costs.rank) > samples"

struct overhead {
	int rank, thinning;
	double wall_s, budget_pct, all_pct, shim_pct, sampler_pct, agent_pct;
	bool traces_all;
	double hooks_pct; /* Part of sampler_pct. */
	bool hooks_shed;
	bool marks_most; /* It calls ptsample.h more often than MPI. */
	bool probes_most;
};

static struct pts_figure percent(double share)
{
	struct pts_figure figure = { "<0.01%" };

	if (share >= 0.005 || share == 0)
		snprintf(figure.text, sizeof(figure.text), "%.*f%%", share ? 2 : 0, share);
	return figure;
}

static const char *cause_and_cure(const struct overhead *cost)
{
	if (cost->hooks_pct > fmax(cost->sampler_pct / 2, fmax(cost->shim_pct, cost->agent_pct)))
		return "the rank switches or calls sockets so often that counting these costs "
		       "most; "
		       "use --sampler timer, or accept it with a larger --budget";
	if (cost->sampler_pct > fmax(SAMPLERS_SHARE * cost->budget_pct, cost->shim_pct))
		return cost->probes_most
			       ? "probed calls cost most; probe a function that is called "
				 "less often, or accept it with a larger --budget"
			       : "samples cost most; use a lower --rate";
	if (cost->traces_all && AGENT_PER_SHIM * cost->shim_pct > cost->agent_pct)
		return "--trace all heeds no budget; leave it out";
	if (cost->shim_pct > fmax(cost->budget_pct / 2, cost->agent_pct) && cost->marks_most)
		return "regions or user counters are so frequent that they cost most; take them "
		       "out "
		       "of inner loops, or accept it with a larger --budget";
	if (cost->shim_pct > fmax(cost->budget_pct / 2, cost->agent_pct))
		return "the rank calls MPI so often that counting the calls costs most; make "
		       "fewer, or accept it with a larger --budget";
	if (cost->wall_s < SHORT_RUN_S)
		return "the agent's start and the first events weigh on a short run; a longer "
		       "one pays less";
	return "the agent's work on samples and the node costs most; lower --rate or --node-rate, "
	       "or give a "
	       "larger --budget";
}

static void show(const struct pts_scope *scope, const struct overhead *cost)
{
	char who[32] = "", thinned[96] = "";

	if (scope->several)
		snprintf(who, sizeof(who), " on rank %d", cost->rank);
	if (cost->thinning > 1)
		snprintf(thinned, sizeof(thinned), "; samples thinned to 1 in %d by the end",
			 cost->thinning);
	pts_prose(scope->request, "          ",
		  "overhead about %s%s: shim %s, sampler %s, agent %s%s%s",
		  percent(cost->all_pct).text, who, percent(cost->shim_pct).text,
		  percent(cost->sampler_pct).text, percent(cost->agent_pct).text, thinned,
		  cost->hooks_shed ? "; less detail on short waits" : "");
	if ((cost->all_pct - cost->budget_pct) / 100 * cost->wall_s >= LEAST_EXCESS_S)
		pts_prose(scope->request, "Budget    ", "over %g%%: %s", cost->budget_pct,
			  cause_and_cure(cost));
}

int pts_overhead_show(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	int rc = pts_scope_first(
		scope,
		PTS_OF_DEAREST_RANK("rank, thinning, wall_s, budget_pct,"
				    " overhead_pct, 100 * shim_s / wall_s,"
				    " 100 * sampler_s / wall_s,"
				    " 100 * agent_s / wall_s,"
				    " (SELECT trace = 'all' OR 'trace all' IN"
				    " (SELECT action FROM changes) FROM run),"
				    " 100 * hooks_s / wall_s, hooks_shed," MARKS_MOST
				    "," PROBES_MOST),
		&row, err);

	if (rc <= 0)
		return rc;
	const struct overhead cost = {
		sqlite3_column_int(row, 0),  sqlite3_column_int(row, 1),
		pts_rows_number(row, 2),     pts_rows_number(row, 3),
		pts_rows_number(row, 4),     pts_rows_number(row, 5),
		pts_rows_number(row, 6),     pts_rows_number(row, 7),
		sqlite3_column_int(row, 8),  pts_rows_number(row, 9),
		sqlite3_column_int(row, 10), sqlite3_column_int(row, 11),
		sqlite3_column_int(row, 12),
	};

	show(scope, &cost);
	return 0;
}
