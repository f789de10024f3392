/* The rows that describe each node, and the run as a whole. */
#include "merge/changes.h"
#include "merge/clocks.h"
#include "merge/reduce.h"

int pts_reduce_node(struct pts_reduction *reduction, const struct pts_node *node,
		    struct pts_err *err)
{
	PTS_DB_RUN(&reduction->db,
		   "INSERT OR IGNORE INTO nodes (host, sampler, cpus) VALUES (?, ?, ?)",
		   pts_db_text(node->host), pts_db_text(node->sampler),
		   pts_db_if(node->cpus, pts_db_int(node->cpus)));
	return pts_changes_write(&reduction->db, node, err) ?: pts_db_status(&reduction->db, err);
}

static void write_run(struct pts_reduction *reduction)
{
	const struct pts_model *model = reduction->model;
	/* The launcher's node may have no rank, and another sampler than those that have. */
	const struct pts_node *first = model->ranks.count ? model->ranks.items[0].node : NULL;
	const struct pts_node *sampled = first && first->sampled ? first : NULL;
	const char *sampler = sampled ? sampled->sampler : NULL;
	int64_t lost_samples = 0, lost_events = 0;
	double untraced = (double)reduction->untraced_calls / pts_max(reduction->calls, 1);

	PTS_EACH(node, &model->nodes) {
		if (!sampled) {
			sampler = node->sampler;
			sampled = node->sampled ? node : NULL;
		}
		pts_accumulate(&lost_samples, node->lost_samples);
		pts_accumulate(&lost_events, node->lost_events);
	}
	const char *trace = model->trace_all ? "all" : model->trace_changed ? "mixed" : "auto";
	int rate_hz = sampled ? sampled->rate_hz : 0;

	PTS_DB_RUN(&reduction->db,
		   "INSERT INTO run VALUES (?, ?, ?, ?, ?, ?,"
		   " (SELECT max(overhead_pct) FROM costs), ?, ?, ?, ?, NULL, NULL, ?, ?, ?, ?)",
		   pts_db_text(sampler ?: "none"),
		   pts_db_if(model->has_exit_status && !model->is_attached,
			     pts_db_int(model->exit_status)),
		   pts_db_int(model->complete), pts_db_if(sampled, pts_db_int(lost_samples)),
		   pts_db_if(model->nodes.count, pts_db_int(lost_events)),
		   pts_db_if(reduction->calls,
			     pts_db_real(model->trace_off ? 0 : fmax(1 - untraced, 0))),
		   pts_db_text(model->command),
		   pts_db_text(model->ranks.count ? model->ranks.items[0].library : NULL),
		   pts_db_seconds(model->elapsed_ns), pts_db_if(rate_hz, pts_db_int(rate_hz)),
		   pts_db_text(model->trace_off ? "off" : trace),
		   pts_db_seconds(model->frozen.total_ns), pts_db_int(model->is_attached),
		   pts_db_if(model->job_ranks, pts_db_int(model->job_ranks)));
}

int pts_reduce_run(struct pts_reduction *reduction, struct pts_err *err)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *row =
		pts_db_query(reduction->db.handle, "SELECT calls, untraced FROM _rank_calls");

	if (!row)
		return pts_fail_memory(err);
	reduction->calls = reduction->untraced_calls = 0;
	while (sqlite3_step(row) == SQLITE_ROW) {
		pts_accumulate(&reduction->calls, sqlite3_column_int64(row, 0));
		pts_accumulate(&reduction->untraced_calls, sqlite3_column_int64(row, 1));
	}
	write_run(reduction);
	pts_clocks_write(&reduction->db, reduction->model);
	return 0;
}
