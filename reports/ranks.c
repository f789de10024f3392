#include "reports/ranks.h"

#include "reports/rows.h"

int pts_ranks_read(sqlite3 *db, const char *sql, const struct pts_rank_list *filter,
		   struct pts_ranks *ranks, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	int rc = pts_rows_open(db, sql, &rows, err) ?: pts_rows_next(rows, err);

	for (; rc > 0; rc = pts_rows_next(rows, err)) {
		int64_t rank = sqlite3_column_int64(rows, 0);

		if (filter && !pts_rank_list_has(filter, rank))
			continue;
		int64_t *added = PTS_PUSH(&ranks->numbers);
		if (!added)
			return pts_fail_memory(err);
		*added = rank;
	}
	return rc;
}

int pts_ranks_compare(const void *left, const void *right)
{
	int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

	return (a > b) - (a < b);
}

const int64_t *pts_ranks_find(const struct pts_ranks *ranks, int64_t rank)
{
	if (!ranks->numbers.count)
		return NULL;
	if ((uint64_t)rank < ranks->numbers.count && ranks->numbers.items[rank] == rank)
		return &ranks->numbers.items[rank];
	return bsearch(&rank, ranks->numbers.items, ranks->numbers.count, sizeof(rank),
		       pts_ranks_compare);
}
