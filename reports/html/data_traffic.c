/* Who sent how much to whom, and the sizes of the transfers. */
#include "reports/html/page.h"

/* All pairs of as many ranks as have a band each. */
#define MOST_PAIRS (PTS_MOST_BANDS * (int64_t)PTS_MOST_BANDS)
#define MOST_PAIRS_READ 2000000

#define EITHER_CHOSEN " FROM pairs WHERE chosen(src) OR chosen(dst)"
#define BY_BAND                                                                                    \
	"SELECT src AS rank, band(src) AS sender, band(dst) AS receiver, messages, bytes"          \
	" FROM pairs WHERE chosen(dst)"

/* The page tells from the block's name what it has: pairs, band_pairs or first_pairs. */
static int write_pairs(struct pts_page *page, int64_t count, struct pts_err *err)
{
	static const struct pts_grouping of_all = { "summed_pairs", "kk++", BY_BAND " ORDER BY 1" };
	static const struct pts_grouping of_firsts = {
		"summed_pairs", "kk++",
		BY_BAND " AND src IN (SELECT min(rank) FROM ranks WHERE chosen(rank)"
			" GROUP BY band(rank)) ORDER BY 1"
	};
	struct pts_block_query query = { "pairs", 2 * PTS_MB, "SELECT *" EITHER_CHOSEN };
	int rc = 0;

	if (count > MOST_PAIRS) {
		query.name = count > MOST_PAIRS_READ ? "first_pairs" : "band_pairs";
		query.sql =
			"SELECT sender AS src, receiver AS dst, messages, bytes FROM summed_pairs";
		rc = pts_scope_group(page->scope, count > MOST_PAIRS_READ ? &of_firsts : &of_all,
				     err);
	}
	return rc ?: pts_page_write_queries(page, &query, 1, err);
}

static int count_pairs(const struct pts_scope *scope, int64_t *count, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	char sql[128];

	snprintf(sql, sizeof(sql), "SELECT count(*) FROM (SELECT 1" EITHER_CHOSEN " LIMIT %d)",
		 MOST_PAIRS_READ + 1);
	int rc = pts_scope_first(scope, sql, &rows, err);

	if (rc < 0)
		return rc;
	*count = sqlite3_column_int64(rows, 0);
	return 0;
}

int pts_page_write_traffic(struct pts_page *page, struct pts_err *err)
{
	static const struct pts_grouping grouping = {
		"band_sizes", "kkkk+",
		"SELECT rank, band(rank) AS band, function, site, min_bytes, calls FROM mpi_sizes"
		" ORDER BY 1"
	};
	static const struct pts_block_query sizes = {
		"sizes", 500 * PTS_KB, "SELECT * FROM band_sizes ORDER BY calls DESC"
	};
	int64_t pairs = 0;
	int rc = pts_scope_group(page->scope, &grouping, err);

	rc = rc ?: pts_page_write_queries(page, &sizes, 1, err);
	rc = rc ?: count_pairs(page->scope, &pairs, err);
	return rc ?: write_pairs(page, pairs, err);
}
