/* MPI call sites: their exact totals, their waiting, and their time along the axis. */
#include "reports/html/page.h"

static int write_times(struct pts_page *page, struct pts_err *err)
{
	PTS_AUTO(block)
	struct pts_block *block =
		pts_block_create("site_times", 3 * PTS_MB, "band bin bins function site ns");

	for (size_t band = 0; band < page->bands.count; band++) {
		const struct pts_binned *series = &page->pass.histories[band].sites;

		PTS_EACH(row, &series->rows) {
			const struct pts_site *site = row->key;

			PTS_BLOCK_ADD(block, pts_cell_integer(band), pts_cell_integer(row->bin),
				      pts_cell_integer(1 << series->shift),
				      pts_cell_text(site ? site->function : NULL),
				      pts_cell_text(site ? site->label : NULL),
				      pts_cell_integer(row->ns));
		}
	}
	return pts_block_write(block, &page->document, err);
}

int pts_page_write_mpi(struct pts_page *page, struct pts_err *err)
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
	rc = rc ?: pts_page_write_queries(page, queries, PTS_COUNT(queries), err);
	return rc ?: write_times(page, err);
}
