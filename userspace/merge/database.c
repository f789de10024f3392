#include "merge/database.h"

#include <string.h>

#include "base/utf8.h"

static int bind_text(sqlite3_stmt *statement, int index, const char *text)
{
	size_t size = strlen(text);

	if (pts_utf8_is_valid(text, size))
		return sqlite3_bind_text(statement, index, text, (int)size, SQLITE_STATIC);
	char *mended = pts_utf8_mend(text, size);

	return mended ? sqlite3_bind_text(statement, index, mended, -1, free) : SQLITE_NOMEM;
}

static int bind_value(sqlite3_stmt *statement, int index, struct pts_db_value value)
{
	switch (value.type) {
	case SQLITE_INTEGER:
		return sqlite3_bind_int64(statement, index, value.integer);
	case SQLITE_FLOAT:
		return sqlite3_bind_double(statement, index, value.real);
	case SQLITE_TEXT:
		return bind_text(statement, index, value.text);
	default:
		return sqlite3_bind_null(statement, index);
	}
}

sqlite3_stmt **pts_db_statement(struct pts_db *db, const void *key, size_t key_size)
{
	return pts_table_obtain(&db->statements, key, key_size, sizeof(void *), NULL);
}

int pts_db_bind(sqlite3_stmt *statement, size_t skipped, const struct pts_db_value *values,
		size_t count)
{
	int rc = 0;

	for (size_t i = 0; !rc && i < count; i++)
		rc = bind_value(statement, skipped + i + 1, values[i]);
	return rc;
}

static int run(struct pts_db *db, const char *sql, const struct pts_db_value *values, size_t count)
{
	sqlite3_stmt **statement = pts_db_statement(db, &sql, sizeof(sql));

	if (!statement)
		return SQLITE_NOMEM;
	int rc = *statement ? 0 : sqlite3_prepare_v2(db->handle, sql, -1, statement, NULL);

	rc = rc ?: pts_db_bind(*statement, 0, values, count);
	if (rc)
		return rc;
	sqlite3_step(*statement);
	return sqlite3_reset(*statement);
}

void pts_db_run(struct pts_db *db, const char *sql, const struct pts_db_value *values, size_t count)
{
	if (!db->failure)
		db->failure = run(db, sql, values, count);
}

void pts_db_script(struct pts_db *db, const char *sql)
{
	if (!db->failure)
		db->failure = sqlite3_exec(db->handle, sql, NULL, NULL, NULL);
}

int pts_db_status(const struct pts_db *db, struct pts_err *err)
{
	if (db->failure == SQLITE_NOMEM)
		return pts_fail_memory(err);
	if (db->failure)
		return pts_fail(err, -ENOSPC,
				"cannot write the merged profile: %s; check the free space in the "
				"recording's folder and in TMPDIR",
				sqlite3_errstr(db->failure));
	return 0;
}

void pts_db_release(struct pts_db *db)
{
	PTS_TABLE_EACH(void, statement, &db->statements)
		sqlite3_finalize(*(sqlite3_stmt **)statement);
	pts_table_clear(&db->statements);
}

sqlite3_stmt *pts_db_query(sqlite3 *db, const char *sql)
{
	sqlite3_stmt *statement = NULL;

	if (db)
		sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
	return statement;
}
