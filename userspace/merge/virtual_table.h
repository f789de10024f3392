/* A read-only SQL table whose rows are computed as a query asks for them. */
#ifndef PTS_MERGE_VIRTUAL_TABLE_H
#define PTS_MERGE_VIRTUAL_TABLE_H

#include <sqlite3.h>
#include <stdint.h>

#include "base/error.h"

struct pts_virtual_table {
	const char *name;
	const char *columns; /* "rank INTEGER, time_s REAL" */
	/*
	 * Starts a scan, before its first row. first_column is the value that the query wants in
	 * column 0, or -1 for any; SQLite checks the rows again. Scans may run side by side.
	 */
	int (*open)(void *context, int64_t first_column, void **scan, struct pts_err *err);
	int (*next)(void *scan, struct pts_err *err); /* 1 for a row, 0 at the end, or -errno. */
	void (*column)(void *scan, int index, sqlite3_context *result);
	void (*close)(void *scan); /* Only after an open that succeeded. */
	/* If column 0 is text: what open() gets for a value, or -1 to scan all. */
	int64_t (*number_of)(void *context, const char *text);
};

/* table and context must outlive db. */
PTS_MUST_CHECK int pts_virtual_table_add(sqlite3 *db, const struct pts_virtual_table *table,
					 void *context, struct pts_err *err);

#endif
