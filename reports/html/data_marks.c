/* The totals of regions and probes, and the program's counters. A run without any has no blocks. */
#include "reports/html/page.h"

int pts_page_write_marks(struct pts_page *page, struct pts_err *err)
{
	static const struct pts_block_query queries[] = {
		{ "marks", 300 * PTS_KB,
		  "SELECT band(rank) AS band, kind, name, sum(calls) AS calls, sum(total_s) AS "
		  "time_s,"
		  " max(estimated) AS estimated FROM"
		  " (SELECT rank, 'region' AS kind, region AS name, calls, total_s, estimated"
		  "  FROM regions UNION ALL"
		  "  SELECT rank, 'probe', function, calls, total_s, estimated FROM probes)"
		  " WHERE chosen(rank) GROUP BY 1, 2, 3 ORDER BY 5 DESC" },
		{ "mark_durations", 300 * PTS_KB,
		  "SELECT band(rank) AS band, kind, name, min_s, sum(calls) AS calls FROM durations"
		  " WHERE chosen(rank) GROUP BY 1, 2, 3, 4 ORDER BY sum(calls) * min_s DESC" },
		{ "user_counters", 100 * PTS_KB,
		  "SELECT band(rank) AS band, counter, total(count) AS count, sum(sum) AS sum,"
		  " min(min) AS min, max(max) AS max FROM user_counters WHERE chosen(rank)"
		  " GROUP BY 2, 1" },
	};
	PTS_AUTO(rows) sqlite3_stmt *any = NULL;
	int rc = pts_scope_first(page->scope,
				 "SELECT 1 FROM regions UNION ALL SELECT 1 FROM probes"
				 " UNION ALL SELECT 1 FROM user_counters",
				 &any, err);

	return rc <= 0 ? rc : pts_page_write_queries(page, queries, PTS_COUNT(queries), err);
}
