/* One row for each rank: the place for the user's metrics over whole ranks. */
#include "reports/text/rank_figures.h"

#include <math.h>

#include "reports/metric_columns.h"
#include "reports/prose.h"

#define OF_RANK(figure, table) "(SELECT " figure " FROM " table " t WHERE t.rank = r.rank)"
#define SENT(figure)                                                                               \
	"iif(mpi_s IS NULL OR (SELECT attached FROM run), NULL,"                                   \
	" (SELECT coalesce(sum(" figure "), 0) FROM pairs WHERE src = rank))"

/* clang-format off */
static const char sql[] =
	"SELECT rank, host, wall_s, compute_s, mpi_s, off_cpu_s,"
	" " OF_RANK("sum(calls)", "mpi_calls") ","
	" " SENT("messages") ", " SENT("bytes") ","
	" " OF_RANK("sum(self_s)", "functions") ", " OF_RANK("waiting_s", "rank_waits") ", samples,"
	" preempted_s, minor_faults, major_faults, disk_read_bytes, disk_write_bytes,"
	" net_tx_bytes, net_rx_bytes"
	" FROM ranks r LEFT JOIN rank_kernel USING (rank) WHERE chosen(rank) ORDER BY rank";
/* clang-format on */

static const struct pts_field fields[] = {
	{ "rank", "Rank" },
	{ "host", "Host", PTS_STYLE_NAME },
	{ "wall_s", "time", PTS_STYLE_SECONDS },
	{ "compute_s", "compute", PTS_STYLE_SECONDS },
	{ "mpi_s", "MPI", PTS_STYLE_SECONDS },
	{ "off_cpu_s", "off CPU", PTS_STYLE_SECONDS },
	{ "mpi_calls", "calls", PTS_STYLE_COUNT },
	{ "messages", "messages", PTS_STYLE_COUNT },
	{ "bytes", "sent", PTS_STYLE_BYTES },
	{ "cpu_s" },
	{ "waiting_s" },
	{ "samples" },
	{ "preempted_s" },
	{ "minor_faults" },
	{ "major_faults" },
	{ "disk_read_bytes" },
	{ "disk_write_bytes" },
	{ "net_tx_bytes" },
	{ "net_rx_bytes" },
};

static const struct pts_listing listing = {
	.sql = sql,
	.fields = fields,
	.field_count = PTS_COUNT(fields),
	.usual_rows = 32,
	.noun = "ranks",
	.heading = "Times and traffic",
	.takes_metrics = true,
	.extras = "SELECT rank, event, value, scaled FROM rank_counters"
		  " UNION ALL SELECT rank, metric, value, scaled FROM rank_metrics"
		  " UNION ALL SELECT rank, counter, sum, 0 FROM user_counters",
};

struct tally {
	struct pts_spread spread;
	bool is_estimate;
};

static struct pts_figure shown(const struct tally *tally, double value)
{
	return pts_own_metric_figure((struct pts_result){ value, tally->is_estimate });
}

static void show_metric(const struct pts_scope *scope, const char *name, struct tally *tally)
{
	const struct pts_spread *spread = &tally->spread;

	if (!pts_spread_finish(&tally->spread, &scope->ranks)) {
		pts_prose(scope->request, "Metric    ",
			  "%s n/a: it divides by 0, or uses what was not measured", name);
		return;
	}
	struct pts_figure mean = shown(tally, spread->sum / (double)spread->count);

	if (scope->several)
		pts_prose(scope->request, "Metric    ",
			  "%s %s (mean of ranks); min %s on rank %ld, max %s on rank %ld", name,
			  mean.text, shown(tally, spread->min.value).text, (long)spread->min.rank,
			  shown(tally, spread->max.value).text, (long)spread->max.rank);
	else
		pts_prose(scope->request, "Metric    ", "%s %s", name, mean.text);
}

int pts_rank_metrics_summarize(const struct pts_scope *scope, struct pts_err *err)
{
	const struct pts_own_metrics *metrics = scope->request->metrics;
	PTS_AUTO(metric_columns) struct pts_metric_columns columns = { 0 };
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	struct tally tallies[PTS_MAX_OWN_METRICS] = { 0 };

	if (!metrics)
		return 0;
	int rc = pts_metric_columns_open(scope, &listing, &columns, err)
			 ?: pts_rows_open(scope->db, sql, &row, err);

	while (!rc && (rc = pts_rows_step(row, err)) > 0) {
		rc = pts_metric_columns_evaluate(&columns, row, err);
		for (size_t i = 0; !rc && i < metrics->count; i++) {
			double value = columns.results[i].value;

			pts_spread_add(&tallies[i].spread, &scope->ranks,
				       (struct pts_share){ sqlite3_column_int64(row, 0),
							   isfinite(value) ? value : NAN });
			tallies[i].is_estimate |= columns.results[i].is_estimate;
		}
	}
	for (size_t i = 0; !rc && i < metrics->count; i++)
		show_metric(scope, metrics->items[i].name, &tallies[i]);
	return rc;
}

static int show(const struct pts_scope *scope, struct pts_err *err)
{
	return pts_scope_list(scope, &listing, err);
}

int pts_view_ranks(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show, err);
}
