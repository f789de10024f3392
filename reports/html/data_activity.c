/* What each band did in each bin of time. The rows go by band, then by bin, and leave none out. */
#include "reports/html/page.h"

static struct pts_cell if_known(bool is_known, int64_t value)
{
	return is_known ? pts_cell_integer(value) : pts_cell_null();
}

static void add_bin(struct pts_block *block, const struct pts_band_history *history,
		    const struct pts_time_bin *bin)
{
	PTS_BLOCK_ADD(block, pts_cell_integer(bin->wall_ns),
		      if_known(history->knows_mpi, bin->compute_ns),
		      if_known(history->knows_mpi, bin->mpi_ns),
		      if_known(history->knows_mpi && history->knows_cpu, bin->off_cpu_ns),
		      pts_cell_text(bin->function), pts_cell_integer(bin->sent.messages),
		      pts_cell_integer(bin->sent.bytes), pts_cell_integer(bin->lacks_events));
}

int pts_page_write_activity(struct pts_page *page, struct pts_err *err)
{
	PTS_AUTO(block)
	struct pts_block *block = pts_block_create("activity", 4 * PTS_MB,
						   "wall_ns compute_ns mpi_ns off_cpu_ns function "
						   "sent_messages sent_bytes lacks_events");

	for (size_t band = 0; band < page->bands.count; band++) {
		const struct pts_band_history *history = &page->pass.histories[band];

		for (size_t bin = 0; bin < page->pass.axis.bins; bin++)
			add_bin(block, history, &history->bins[bin]);
	}
	return pts_block_write(block, &page->document, err);
}
