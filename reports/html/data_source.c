/* The excerpts of source that the merge kept. */
#include "reports/html/page.h"

int pts_page_write_source(struct pts_page *page, struct pts_err *err)
{
	static const struct pts_block_query query = {
		"source", 1500 * PTS_KB, "SELECT file, line, text FROM source ORDER BY file, line"
	};

	return pts_page_write_queries(page, &query, 1, err);
}
