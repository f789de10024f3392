#include "reports/rows.h"

#include <math.h>

#include "base/progress.h"

static int fail_to_read(sqlite3 *db, struct pts_err *err)
{
	return pts_fail(err, -EIO, "cannot read the recording: %s; rebuild it with ptsample merge",
			sqlite3_errmsg(db));
}

int pts_rows_open(sqlite3 *db, const char *sql, sqlite3_stmt **rows, struct pts_err *err)
{
	return sqlite3_prepare_v2(db, sql, -1, rows, NULL) ? fail_to_read(db, err) : 0;
}

int pts_rows_step(sqlite3_stmt *rows, struct pts_err *err)
{
	sqlite3 *db = sqlite3_db_handle(rows);

	switch (sqlite3_step(rows)) {
	case SQLITE_ROW:
		return 1;
	case SQLITE_DONE:
		return 0;
	case SQLITE_NOMEM:
		return pts_fail_memory(err);
	case SQLITE_FULL:
		return pts_fail(err, -ENOSPC,
				"no room to sort rows; point TMPDIR to a larger disk");
	case SQLITE_ERROR:
	case SQLITE_MISMATCH:
	case SQLITE_TOOBIG:
		return pts_fail(err, -EINVAL, "the query failed: %s; change what it computes",
				sqlite3_errmsg(db));
	default:
		return fail_to_read(db, err);
	}
}

int pts_rows_next(sqlite3_stmt *rows, struct pts_err *err)
{
	int rc = pts_rows_step(rows, err);

	pts_progress_results();
	return rc;
}

struct pts_cell pts_rows_cell(sqlite3_stmt *rows, int column)
{
	int type = sqlite3_column_type(rows, column);

	if (type == SQLITE_NULL)
		return pts_cell_null();
	if (type == SQLITE_INTEGER)
		return pts_cell_integer(sqlite3_column_int64(rows, column));
	if (type == SQLITE_FLOAT)
		return pts_cell_real(sqlite3_column_double(rows, column));
	struct pts_cell cell = { .type = type == SQLITE_TEXT ? PTS_CELL_TEXT : PTS_CELL_BLOB };

	cell.bytes = sqlite3_column_blob(rows, column) ?: "";
	cell.size = sqlite3_column_bytes(rows, column);
	return cell;
}

const char *pts_rows_text(sqlite3_stmt *rows, int column)
{
	return (const char *)sqlite3_column_text(rows, column);
}

double pts_rows_number(sqlite3_stmt *rows, int column)
{
	if (sqlite3_column_type(rows, column) == SQLITE_NULL)
		return NAN;
	return sqlite3_column_double(rows, column);
}

int pts_rows_copy(sqlite3_stmt *rows, struct pts_sheet *sheet, struct pts_err *err)
{
	int count = sqlite3_column_count(rows);
	struct pts_cell cells[count]; /* SQLite allows 2,000 columns. */

	for (int i = 0; i < count; i++)
		cells[i] = pts_rows_cell(rows, i);
	return pts_sheet_add(sheet, cells, err);
}
