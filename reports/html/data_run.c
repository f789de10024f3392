/* What every view needs: the run, its ranks, and the page's level of detail. */
#include "base/version.h"
#include "reports/escape.h"
#include "reports/html/page.h"

static int write_page(struct pts_page *page, struct pts_err *err)
{
	const struct pts_request *request = page->scope->request;
	const struct pts_time_axis *axis = &page->pass.axis;
	PTS_AUTO(memory) char *dir = pts_escape_shell(request->dir);
	const char *region = request->window.region;
	PTS_AUTO(memory) char *word = region ? pts_escape_shell(region) : NULL;
	PTS_AUTO(block)
	struct pts_block *block = pts_block_create(
		"page", 20 * PTS_KB,
		"version dir from_s to_s bin_s bins is_window all_ranks region region_word");

	PTS_BLOCK_ADD(block, pts_cell_text(PTS_VERSION), pts_cell_text(dir),
		      pts_cell_real(pts_seconds(axis->span.from)),
		      pts_cell_real(pts_seconds(axis->span.to)),
		      pts_cell_real(pts_seconds(axis->bin_ns)), pts_cell_integer(axis->bins),
		      pts_cell_integer(isfinite(request->window.from_s) ||
				       isfinite(request->window.to_s)),
		      pts_cell_integer(pts_profile_model(request->profile)->ranks.count),
		      pts_cell_text(region), pts_cell_text(word));
	return pts_block_write(block, &page->document, err);
}

static int write_bands(struct pts_page *page, struct pts_err *err)
{
	const int64_t *ranks = page->scope->ranks.numbers.items;
	PTS_AUTO(block)
	struct pts_block *block =
		pts_block_create("bands", 50 * PTS_KB,
				 "first last count is_outlier ranks_read is_estimated sample_bins");

	for (size_t i = 0; i < page->bands.count; i++) {
		const struct pts_band *band = &page->bands.items[i];
		const struct pts_band_history *history = &page->pass.histories[i];

		PTS_BLOCK_ADD(block, pts_cell_integer(ranks[band->first]),
			      pts_cell_integer(ranks[band->first + band->count - 1]),
			      pts_cell_integer(band->count), pts_cell_integer(band->is_outlier),
			      pts_cell_integer(history->ranks_read ?: band->count),
			      pts_cell_integer(history->is_estimated),
			      pts_cell_integer(1 << history->samples.shift));
	}
	return pts_block_write(block, &page->document, err);
}

int pts_page_write_run(struct pts_page *page, struct pts_err *err)
{
	static const struct pts_block_query queries[] = {
		{ "run", PTS_MB,
		  "SELECT *, mpi_library NOT NULL OR EXISTS (SELECT 1 FROM mpi_calls) AS is_mpi,"
		  " EXISTS (SELECT 1 FROM waits) OR EXISTS (SELECT 1 FROM wait_sites"
		  "  WHERE kind != 'unknown') AS knows_waits FROM run" },
		{ "ranks", 3 * PTS_MB,
		  "SELECT rank, band(rank) AS band, host, wall_s, compute_s, mpi_s, off_cpu_s,"
		  " (SELECT total(seconds) FROM waits w WHERE w.rank = r.rank) AS waiting_s,"
		  " (SELECT total(seconds) FROM wait_sites w WHERE w.rank = r.rank"
		  "  AND kind = 'unknown') AS unknown_s,"
		  " samples, complete_stacks, last_call, paused_s, factor AS pause_factor"
		  " FROM ranks r JOIN _pause_factors USING (rank) WHERE chosen(rank)"
		  " ORDER BY rank" },
	};

	int rc = write_page(page, err) ?: write_bands(page, err);

	return rc ?: pts_page_write_queries(page, queries, PTS_COUNT(queries), err);
}
