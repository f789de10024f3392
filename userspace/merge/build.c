/* Fills an empty database: the ranks one by one, then what concerns the run as a whole. */
#include <inttypes.h>

#include "base/progress.h"
#include "merge/clocks.h"
#include "merge/reduce.h"
#include "merge/store.h"
#include "merge/visit.h"

#define LISTED_CHUNKS 10

static const unsigned char schema[] = {
#include "schema.inc"
	0
};

static int skip_row(void *context, const void *row, struct pts_err *err)
{
	(void)context, (void)row, (void)err;
	return 0;
}

/* The lowest ones, in order. */
static void list_offsets(char *list, const int64_t *offsets, size_t count)
{
	int64_t listed = -1;

	for (size_t n = 0; n < count && n < LISTED_CHUNKS; n++) {
		int64_t next = INT64_MAX;

		for (size_t i = 0; i < count; i++)
			if (offsets[i] > listed)
				next = pts_min(next, offsets[i]);
		list += sprintf(list, "%s%" PRId64, n ? ", " : "", next);
		listed = next;
	}
}

/* Damage inside a chunk shows only when it is read. Ranks' events, the bulk, have been. */
static int note_damage(struct pts_model *model, const char *file, struct pts_log *log,
		       struct pts_err *err)
{
	const struct pts_stream *streams;
	const int64_t *offsets;
	size_t count = pts_log_streams(log, &streams);
	int rc = 0;

	for (size_t i = 0; !rc && i < count; i++)
		if (streams[i].kind != PTS_KIND_EVENT)
			rc = pts_visit(log, streams[i], skip_row, NULL, err);
	count = pts_log_damage(log, &offsets);
	if (rc || !count)
		return rc;
	char list[LISTED_CHUNKS * sizeof(", 9223372036854775807")];

	list_offsets(list, offsets, count);
	model->complete = false;
	return pts_model_note(model, err,
			      "%s has %zu torn or damaged chunk%s, at byte %s%s; the figures lack "
			      "what was there.",
			      file, count, count > 1 ? "s" : "", list,
			      count > LISTED_CHUNKS ? " and later" : "");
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
		PTS_DB_RUN(&reduction->db,
			   "INSERT OR IGNORE INTO nodes (host, sampler, cpus) VALUES (?, ?, ?)",
			   pts_db_text(node->host), pts_db_text(node->sampler),
			   pts_db_if(node->cpus, pts_db_int(node->cpus)));
	}
	int rate_hz = sampled ? sampled->rate_hz : 0;

	PTS_DB_RUN(&reduction->db,
		   "INSERT INTO run VALUES (?, ?, ?, ?, ?, ?, NULL, ?, ?, ?, ?, NULL, NULL)",
		   pts_db_text(sampler ?: "none"),
		   pts_db_if(model->has_exit_status, pts_db_int(model->exit_status)),
		   pts_db_int(model->complete), pts_db_if(sampled, pts_db_int(lost_samples)),
		   pts_db_if(model->nodes.count, pts_db_int(lost_events)),
		   pts_db_if(reduction->calls,
			     pts_db_real(model->trace_off ? 0 : fmax(1 - untraced, 0))),
		   pts_db_text(model->command),
		   pts_db_text(model->ranks.count ? model->ranks.items[0].library : NULL),
		   pts_db_seconds(model->elapsed_ns), pts_db_if(rate_hz, pts_db_int(rate_hz)));
}

static void write_note(struct pts_db *db, const char *text)
{
	PTS_DB_RUN(db, "INSERT OR IGNORE INTO notes VALUES (?)", pts_db_text(text));
}

/* What was said of the whole run holds for a window, which asks no object's file again. */
static void write_notes(struct pts_reduction *reduction)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *saved = pts_db_query(reduction->is_window ? reduction->saved : NULL,
					   "SELECT text FROM notes ORDER BY rowid");

	while (saved && sqlite3_step(saved) == SQLITE_ROW)
		write_note(&reduction->db, pts_db_column_text(saved, 0));
	PTS_TABLE_EACH(char, note, &reduction->model->notes)
		write_note(&reduction->db, pts_table_key(note));
}

static int fill_tables(struct pts_reduction *reduction, struct pts_err *err)
{
	struct pts_model *model = reduction->model;
	int rc = pts_db_status(&reduction->db, err);

	PTS_EACH(rank, &model->ranks)
		rc = rc ?: pts_reduce_rank(reduction, rank, err);
	rc = rc ?: note_damage(model, PTS_JOB_LOG, model->job_log, err);
	PTS_EACH(node, &model->nodes)
		rc = rc ?: note_damage(model, node->file, node->log, err);
	rc = rc ?: pts_reduce_source(reduction, err);
	if (rc)
		return rc;
	write_run(reduction);
	pts_clocks_write(&reduction->db, model);
	write_notes(reduction);
	if (!reduction->is_window) {
		pts_namer_save(reduction->namer, &reduction->db);
		pts_store_stamp(&reduction->db, model);
	}
	return 0;
}

int pts_build_tables(struct pts_reduction *reduction, struct pts_err *err)
{
	struct pts_db *db = &reduction->db;
	PTS_TASK("merging", reduction->model->ranks.count);

	/* A file that is not finished is never renamed, and a corrupt one is built again. */
	pts_db_script(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
	pts_db_script(db, (const char *)schema);

	int rc = fill_tables(reduction, err);

	pts_db_release(db);
	if (rc)
		return rc;
	pts_db_script(db, "COMMIT");
	return pts_db_status(db, err);
}
