/* The table columns: the unit and meaning of every column, as docs/tables.md gives them. */
#ifndef PTS_MERGE_COLUMNS_TABLE_H
#define PTS_MERGE_COLUMNS_TABLE_H

#include "merge/virtual_table.h"

PTS_MUST_CHECK int pts_columns_table_add(sqlite3 *db, struct pts_err *err);

#endif
