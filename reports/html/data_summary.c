/* The first screen. */
#include "reports/html/page.h"
#include "reports/text/findings.h"

int pts_page_write_summary(struct pts_page *page, struct pts_err *err)
{
	static const struct pts_block_query queries[] = {
		{ "findings", 100 * PTS_KB, "SELECT * FROM " PTS_CHOSEN_FINDINGS },
		{ "checks", 20 * PTS_KB, "SELECT kind, outcome, detail FROM checks" },
		{ "notes", 50 * PTS_KB, "SELECT text FROM notes" },
		{ "efficiencies", PTS_KB, "SELECT serialisation, transfer FROM efficiencies" },
		{ "causes", 50 * PTS_KB,
		  "SELECT rank, function, cause, culprit, seconds FROM root_causes"
		  " WHERE chosen(rank) ORDER BY seconds DESC LIMIT 5" },
	};

	return pts_page_write_queries(page, queries, PTS_COUNT(queries), err);
}
