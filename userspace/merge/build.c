#include "merge/build.h"

#include "merge/damage.h"
#include "merge/reducers.h"
#include "merge/store.h"

#define RANKS_FOR_LARGE_PAGES 100
#define LATE_TABLES "('functions', 'arcs', 'stacks', 'kernel_stacks', 'mpi_sizes')"

static const unsigned char schema[] = {
#include "schema.inc"
	0
};

void pts_build_begin(struct pts_db *db, const struct pts_model *model)
{
	/* They save a quarter of the time to insert, but each empty table takes one. */
	if (model->ranks.count >= RANKS_FOR_LARGE_PAGES)
		pts_db_script(db, "PRAGMA page_size = 16384");
	/* A file that is not finished is never renamed, and a corrupt one is built again. */
	pts_db_script(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
	pts_db_script(db, (const char *)schema);
}

int pts_build_commit(struct pts_db *db, struct pts_err *err)
{
	pts_db_release(db);
	pts_db_script(db, "COMMIT");
	return pts_db_status(db, err);
}

void pts_build_save_learnt(struct pts_reduction *reduction, size_t earlier_notes)
{
	struct pts_table *notes = &reduction->model->notes;
	size_t index = 0;

	pts_namer_save(reduction->namer, &reduction->db);
	pts_damage_save(reduction);
	/* Their order is a matter of chance, so they come back sorted. */
	PTS_TABLE_EACH(char, note, notes) {
		if (index++ < earlier_notes)
			continue;
		PTS_DB_RUN(&reduction->db, "INSERT OR IGNORE INTO _share_notes VALUES (?)",
			   pts_db_text(pts_table_key(note)));
		pts_table_remove(notes, note);
	}
}

/* NULL without memory. The caller frees it with sqlite3_free(). */
static char *joining_script(sqlite3 *db, bool late)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *script = pts_db_query(
		db, "SELECT group_concat(format('INSERT OR IGNORE INTO main.\"%w\" SELECT * FROM "
		    "share.\"%w\"', name, name), ';') FROM main.sqlite_schema WHERE type = 'table'"
		    " AND (name IN " LATE_TABLES ") = ?");

	if (!script || sqlite3_bind_int(script, 1, late) || sqlite3_step(script) != SQLITE_ROW)
		return NULL;
	return sqlite3_mprintf("BEGIN; %s; COMMIT; DETACH share", pts_db_column_text(script, 0));
}

int pts_build_join(struct pts_db *db, const char *path, bool late, struct pts_err *err)
{
	char *script = joining_script(db->handle, late);

	if (!script)
		return pts_fail_memory(err);
	pts_store_attach(db, path);
	pts_db_script(db, script);
	sqlite3_free(script);
	return pts_db_status(db, err);
}

static int restore_notes(struct pts_reduction *reduction, struct pts_err *err)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *row = pts_db_query(reduction->db.handle, "SELECT text FROM _share_notes");
	int rc = row ? 0 : pts_fail_memory(err);

	while (!rc && sqlite3_step(row) == SQLITE_ROW)
		rc = pts_model_note(reduction->model, err, "%s", pts_db_column_text(row, 0) ?: "");
	return rc;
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

int pts_build_finish(struct pts_reduction *reduction, struct pts_err *err)
{
	pts_db_script(&reduction->db, "BEGIN");

	int rc = restore_notes(reduction, err) ?: pts_run_analyses(reduction, err);

	if (rc)
		return rc;
	write_notes(reduction);
	if (!reduction->is_window) {
		pts_namer_save(reduction->namer, &reduction->db);
		pts_store_stamp(&reduction->db, reduction->model);
	}
	return pts_build_commit(&reduction->db, err);
}
