/* The time of each MPI call site along the axis. */
#include "reports/html/page.h"

int pts_page_write_mpi(struct pts_page *page, struct pts_err *err)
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
