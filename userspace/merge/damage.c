#include "merge/damage.h"

#include <inttypes.h>

#define LISTED_CHUNKS 10

void pts_damage_save(struct pts_reduction *reduction)
{
	PTS_EACH(node, &reduction->model->nodes) {
		const int64_t *offsets;
		size_t count = pts_log_damage(node->log, &offsets);

		for (size_t i = 0; i < count; i++)
			PTS_DB_RUN(&reduction->db, "INSERT OR IGNORE INTO _damage VALUES (?, ?)",
				   pts_db_int(node - reduction->model->nodes.items),
				   pts_db_int(offsets[i]));
	}
}

static int learn_from_shares(struct pts_reduction *reduction, struct pts_err *err)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *row = pts_db_query(reduction->db.handle, "SELECT log, byte FROM _damage");
	const struct pts_model *model = reduction->model;

	if (!row)
		return pts_fail_memory(err);
	while (sqlite3_step(row) == SQLITE_ROW) {
		size_t log = sqlite3_column_int64(row, 0);

		if (log < model->nodes.count &&
		    pts_log_add_damage(model->nodes.items[log].log, sqlite3_column_int64(row, 1)))
			return pts_fail_memory(err);
	}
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

static int note_damage(struct pts_model *model, const char *file, const struct pts_log *log,
		       struct pts_err *err)
{
	const int64_t *offsets;
	size_t count = pts_log_damage(log, &offsets);

	if (!count)
		return 0;
	char list[LISTED_CHUNKS * sizeof(", 9223372036854775807")];

	list_offsets(list, offsets, count);
	model->complete = false;
	return pts_model_note(model, err,
			      "%s has %zu torn or damaged chunk%s, at byte %s%s; the figures lack "
			      "what was there.",
			      file, count, count > 1 ? "s" : "", list,
			      count > LISTED_CHUNKS ? " and later" : "");
}

int pts_damage_note(struct pts_reduction *reduction, struct pts_err *err)
{
	struct pts_model *model = reduction->model;
	int rc = learn_from_shares(reduction, err) ?: pts_log_check(model->job_log, err);

	rc = rc ?: note_damage(model, PTS_JOB_LOG, model->job_log, err);
	PTS_EACH(node, &model->nodes)
		rc = rc ?: note_damage(model, node->file, node->log, err);
	return rc;
}
