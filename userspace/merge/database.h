/* The little of SQLite that the merge needs. */
#ifndef PTS_MERGE_DATABASE_H
#define PTS_MERGE_DATABASE_H

#include <sqlite3.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/table.h"

PTS_DEFINE_DROP(connection, sqlite3, sqlite3_close_v2)
PTS_DEFINE_DROP(prepared, sqlite3_stmt, sqlite3_finalize)

/* A database being filled. After a failure statements are dropped, and pts_db_status() tells. */
struct pts_db {
	sqlite3 *handle;
	struct pts_table statements; /* By the address of their SQL. */
	int failure;
};

/* All zeros is NULL. */
struct pts_db_value {
	int type;
	union {
		int64_t integer;
		double real;
		const char *text;
	};
};

static inline struct pts_db_value pts_db_int(int64_t value)
{
	return (struct pts_db_value){ SQLITE_INTEGER, .integer = value };
}

static inline struct pts_db_value pts_db_real(double value)
{
	return (struct pts_db_value){ SQLITE_FLOAT, .real = value };
}

static inline struct pts_db_value pts_db_seconds(int64_t ns)
{
	return pts_db_real(pts_seconds(ns));
}

/* Accepts NULL. What is stored is valid UTF-8. */
static inline struct pts_db_value pts_db_text(const char *text)
{
	return (struct pts_db_value){ text ? SQLITE_TEXT : 0, .text = text };
}

static inline struct pts_db_value pts_db_if(bool known, struct pts_db_value value)
{
	return known ? value : (struct pts_db_value){ 0 };
}

/* sql, a string literal, has a "?" for each value. */
#define PTS_DB_RUN(db, sql, ...)                                                                   \
	do {                                                                                       \
		const struct pts_db_value pts_values_[] = { __VA_ARGS__ };                         \
		pts_db_run(db, sql, pts_values_, PTS_COUNT(pts_values_));                          \
	} while (0)

void pts_db_run(struct pts_db *db, const char *sql, const struct pts_db_value *values,
		size_t count);
/* Where db keeps a statement that it will finalize; at first it holds NULL. NULL without memory. */
sqlite3_stmt **pts_db_statement(struct pts_db *db, const void *key, size_t key_size);
/* Sets the parameters after the skipped ones. Returns SQLite's code. */
int pts_db_bind(sqlite3_stmt *statement, size_t skipped, const struct pts_db_value *values,
		size_t count);
void pts_db_script(struct pts_db *db, const char *sql);
PTS_MUST_CHECK int pts_db_status(const struct pts_db *db, struct pts_err *err);
void pts_db_release(struct pts_db *db); /* Leaves the handle open. */

/* NULL if db is NULL or cannot answer: an earlier profile may be absent, old or corrupt. */
sqlite3_stmt *pts_db_query(sqlite3 *db, const char *sql);

static inline const char *pts_db_column_text(sqlite3_stmt *statement, int column)
{
	return (const char *)sqlite3_column_text(statement, column);
}

#endif
