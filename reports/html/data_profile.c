/*
 * The samples, from which the page works out every profile for any ranks and time. A sample has a
 * spot, which is a line and a frame. A frame has a function, and a caller in an earlier row.
 */
#include "reports/html/page.h"

#define NONE (-1)

struct numbered {
	struct pts_block *block;
	struct pts_table rows; /* To the int64_t number of the row. */
};

struct tables {
	struct numbered functions, frames, spots;
	struct pts_table known_paths; /* The threads of the pass have several for one frame. */
	PTS_ARRAY(const struct pts_path *) unknown_paths;
	bool failed;
};

/* Adds the cells unless a row has this key. */
static int64_t row_of(struct tables *tables, struct numbered *table, const void *key, size_t size,
		      const struct pts_cell *cells)
{
	bool is_new;
	int64_t *row = pts_table_obtain(&table->rows, key, size, sizeof(*row), &is_new);

	tables->failed |= !row;
	if (row && is_new) {
		*row = (int64_t)pts_table_count(&table->rows) - 1;
		pts_block_add(table->block, cells);
	}
	return row ? *row : NONE;
}

static int64_t add_frame(struct tables *tables, int64_t caller, const struct pts_function *function)
{
	const struct pts_cell names[] = { pts_cell_text(function->name),
					  pts_cell_text(function->object),
					  pts_cell_integer(function->is_mpi) };
	const uintptr_t address = (uintptr_t)function;
	const int64_t key[] = { caller, row_of(tables, &tables->functions, &address,
					       sizeof(address), names) };
	const struct pts_cell cells[] = { pts_cell_integer(key[0]), pts_cell_integer(key[1]) };

	return row_of(tables, &tables->frames, key, sizeof(key), cells);
}

static int64_t frame_of(struct tables *tables, const struct pts_path *path)
{
	const int64_t *known = NULL;

	tables->unknown_paths.count = 0;
	for (; path && !(known = pts_table_find(&tables->known_paths, &path, sizeof(void *)));
	     path = path->caller) {
		const struct pts_path **slot = PTS_PUSH(&tables->unknown_paths);

		tables->failed |= !slot;
		if (slot)
			*slot = path;
	}
	int64_t frame = known ? *known : NONE;

	for (size_t i = tables->unknown_paths.count; i--;) {
		path = tables->unknown_paths.items[i];
		frame = add_frame(tables, frame, path->function);

		int64_t *kept = pts_table_obtain(&tables->known_paths, &path, sizeof(void *),
						 sizeof(*kept), NULL);

		if (kept)
			*kept = frame;
	}
	return frame;
}

static int64_t spot_of(struct tables *tables, const struct pts_spot *spot)
{
	if (!spot)
		return NONE;
	const int64_t key[] = { frame_of(tables, spot->path), (intptr_t)spot->file, spot->line };
	const struct pts_cell cells[] = { pts_cell_integer(key[0]), pts_cell_text(spot->file),
					  pts_cell_integer(spot->line) };

	return row_of(tables, &tables->spots, key, sizeof(key), cells);
}

static void add_band(struct tables *tables, struct pts_block *samples, size_t band,
		     const struct pts_binned *series)
{
	const void *key = NULL;
	int64_t spot = NONE;

	PTS_EACH(row, &series->rows) {
		if (row->key != key)
			spot = spot_of(tables, key = row->key);
		PTS_BLOCK_ADD(samples, pts_cell_integer(band), pts_cell_integer(row->bin),
			      pts_cell_integer(1 << series->shift), pts_cell_integer(spot),
			      pts_cell_integer(row->ns));
	}
}

int pts_page_write_profile(struct pts_page *page, struct pts_err *err)
{
	struct tables tables = {
		{ pts_block_create("functions", PTS_MB, "name object is_mpi") },
		{ pts_block_create("frames", PTS_MB, "caller function") },
		{ pts_block_create("spots", PTS_MB, "frame file line") },
	};
	struct numbered *all[] = { &tables.functions, &tables.frames, &tables.spots };
	PTS_AUTO(block)
	struct pts_block *samples = pts_block_create("samples", 4 * PTS_MB, "band bin bins key ns");

	for (size_t band = 0; band < page->bands.count; band++)
		add_band(&tables, samples, band, &page->pass.histories[band].samples);

	int rc = tables.failed ? pts_fail_memory(err) : 0;

	for (size_t i = 0; i < PTS_COUNT(all); i++) {
		rc = rc ?: pts_block_write(all[i]->block, &page->document, err);
		pts_block_free(all[i]->block);
		pts_table_clear(&all[i]->rows);
	}
	pts_table_clear(&tables.known_paths);
	free(tables.unknown_paths.items);
	return rc ?: pts_block_write(samples, &page->document, err);
}
