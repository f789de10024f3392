/* Reads the rows of an SQL statement as cells. */
#ifndef PTS_REPORTS_ROWS_H
#define PTS_REPORTS_ROWS_H

#include <sqlite3.h>

#include "reports/table.h"

PTS_DEFINE_DROP(rows, sqlite3_stmt, sqlite3_finalize)

PTS_MUST_CHECK int pts_rows_open(sqlite3 *db, const char *sql, sqlite3_stmt **rows,
				 struct pts_err *err);
/* Returns 1 at a row, 0 at the end, or a failure: -EINVAL if the SQL itself is at fault. */
PTS_MUST_CHECK int pts_rows_next(sqlite3_stmt *rows, struct pts_err *err);
/* The same for a row that will not be printed, so that the progress stays on the terminal. */
PTS_MUST_CHECK int pts_rows_step(sqlite3_stmt *rows, struct pts_err *err);

/* These read the current row. What they point to lasts until the next. */
struct pts_cell pts_rows_cell(sqlite3_stmt *rows, int column);
const char *pts_rows_text(sqlite3_stmt *rows, int column); /* NULL for NULL. */
double pts_rows_number(sqlite3_stmt *rows, int column);	   /* NAN for NULL. */
/* The sheet has one field for each of the row's first columns. */
PTS_MUST_CHECK int pts_rows_copy(sqlite3_stmt *rows, struct pts_sheet *sheet, struct pts_err *err);

#endif
