/* MPI call sites: their exact totals, and their waiting. */
#include "reports/html/page.h"

int pts_page_write_sites(struct pts_page *page, struct pts_err *err)
{
	static const struct pts_grouping sites = {
		"band_sites", "kkk<<<+++",
		"SELECT rank, band(rank) AS band, function, site, caller, file, line, calls, bytes,"
		" time_s FROM mpi_sites ORDER BY 1"
	};
	static const struct pts_grouping waits = {
		"band_waits", "kkkk+",
		"SELECT rank, band(rank) AS band, function, site, kind, seconds FROM wait_sites"
		" ORDER BY 1"
	};
	static const struct pts_block_query queries[] = {
		{ "sites", 1500 * PTS_KB,
		  "SELECT *, " PTS_IS_OUTSIDE_RUN " AS is_outside FROM band_sites"
		  " ORDER BY time_s DESC" },
		{ "site_waits", PTS_MB, "SELECT * FROM band_waits ORDER BY seconds DESC" },
	};
	int rc = pts_scope_group(page->scope, &sites, err);

	rc = rc ?: pts_scope_group(page->scope, &waits, err);
	return rc ?: pts_page_write_queries(page, queries, PTS_COUNT(queries), err);
}
