#include "merge/columns_table.h"

#include "base/cleanup.h"

static const char *const descriptions[][4] = {
#include "columns.inc"
};

/* A scan is the number of rows that it has begun. */
static int open_scan(void *context, int64_t wanted, void **scan, struct pts_err *err)
{
	(void)context, (void)wanted;
	*scan = calloc(1, sizeof(size_t));
	return *scan ? 0 : pts_fail_memory(err);
}

static int next_row(void *scan, struct pts_err *err)
{
	(void)err;
	return ++*(size_t *)scan <= PTS_COUNT(descriptions);
}

static void give_column(void *scan, int column, sqlite3_context *result)
{
	sqlite3_result_text(result, descriptions[*(size_t *)scan - 1][column], -1, SQLITE_STATIC);
}

int pts_columns_table_add(sqlite3 *db, struct pts_err *err)
{
	static const struct pts_virtual_table table = {
		.name = "columns",
		.columns = "table_name TEXT, column_name TEXT, unit TEXT, meaning TEXT",
		.open = open_scan,
		.next = next_row,
		.column = give_column,
		.close = free,
	};

	return pts_virtual_table_add(db, &table, NULL, err);
}
