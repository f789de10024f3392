#include "top/listing.h"

#define ROOMY_WIDTH 100

struct entry {
	struct pts_cell key;
	size_t index;
};

static int find_column(const struct pts_top_layout *layout, const char *key)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->fields[i].key && !strcmp(layout->fields[i].key, key))
			return (int)i;
	return -1;
}

int pts_top_sort_by(const struct pts_top_picture *picture, struct pts_top_listing *listing,
		    const char *key, struct pts_err *err)
{
	struct pts_top_layout layout;

	pts_top_lay_out(picture, listing->table, &layout);
	listing->column = find_column(&layout, key);
	if (listing->column >= 0)
		return 0;
	return pts_fail(
		err, -EINVAL,
		"the table of %s has no column \"%s\"; --once --format csv shows their names",
		pts_top_table_names[listing->table], key);
}

static int column_of(const struct pts_top_picture *picture, const struct pts_top_listing *listing,
		     const struct pts_top_layout *layout)
{
	if (listing->column >= 0 && (size_t)listing->column < layout->count)
		return listing->column + !layout->fields[listing->column].key;
	if (listing->table == PTS_TOP_FINDINGS)
		return -1;
	if (listing->table == PTS_TOP_FUNCTIONS)
		return 0;
	if (layout->rows > PTS_TOP_FEW_ROWS && listing->limit != SIZE_MAX)
		return find_column(layout, "apart_pct");
	return listing->table == PTS_TOP_RANKS && !picture->is_mpi ? find_column(layout, "cpu_pct")
								   : 0;
}

const char *pts_top_sort_key(const struct pts_top_picture *picture,
			     const struct pts_top_listing *listing)
{
	struct pts_top_layout layout;

	pts_top_lay_out(picture, listing->table, &layout);
	int column = column_of(picture, listing, &layout);

	return column < 0 ? NULL : layout.fields[column].key;
}

static bool is_unknown(const struct pts_cell *cell)
{
	return cell->type != PTS_CELL_TEXT && isnan(pts_top_number(cell));
}

static int compare(const void *one, const void *other, void *context)
{
	const struct entry *a = one, *b = other;
	const int *sign = context;
	double x = pts_top_number(&a->key), y = pts_top_number(&b->key);
	int order = (x > y) - (x < y);

	if (is_unknown(&a->key) != is_unknown(&b->key))
		return is_unknown(&a->key) ? 1 : -1;
	if (a->key.type == PTS_CELL_TEXT)
		order = strverscmp(a->key.bytes, b->key.bytes);
	return *sign * order ?: (a->index > b->index) - (a->index < b->index);
}

static void sort(const struct pts_top_picture *picture, const struct pts_top_listing *listing,
		 const struct pts_top_layout *layout, struct entry *entries)
{
	int column = column_of(picture, listing, layout);
	const char *key = column < 0 ? "rank" : layout->fields[column].key;
	bool rises = !strcmp(key, "rank") || !strcmp(key, "pid");
	struct pts_top_row row;

	for (size_t i = 0; i < layout->rows; i++) {
		pts_top_fill(picture, listing->table, i, &row);
		entries[i] = (struct entry){ column < 0 ? pts_cell_integer((int64_t)i)
							: row.cells[column],
					     i };
		rises |= entries[i].key.type == PTS_CELL_TEXT;
	}
	qsort_r(entries, layout->rows, sizeof(*entries), compare,
		&(int){ rises != listing->is_reversed ? 1 : -1 });
}

/* Leaves room for the function's name. */
static void narrow(struct pts_top_layout *layout)
{
	static const char *const spare[] = { "off_cpu_pct", "bytes_per_s", "function_pct" };

	for (size_t i = 0; i < PTS_COUNT(spare); i++) {
		int column = find_column(layout, spare[i]);

		if (column >= 0)
			layout->fields[column].title = NULL;
	}
}

int pts_top_list(const struct pts_top_picture *picture, const struct pts_top_listing *listing,
		 FILE *out, enum pts_format format, int width, struct pts_err *err)
{
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	struct pts_top_layout layout;
	struct pts_top_row row;

	pts_top_lay_out(picture, listing->table, &layout);

	PTS_AUTO(memory) struct entry *entries = calloc(layout.rows + 1, sizeof(*entries));

	if (!entries)
		return pts_fail_memory(err);
	sort(picture, listing, &layout, entries);
	if (width && width < ROOMY_WIDTH && picture->is_mpi)
		narrow(&layout);
	int rc = pts_sheet_open(out, format, width, layout.fields, layout.count, &sheet, err);

	for (size_t i = listing->first;
	     !rc && i < layout.rows && i - listing->first < listing->limit; i++) {
		pts_top_fill(picture, listing->table, entries[i].index, &row);
		rc = pts_sheet_add(sheet, row.cells, err);
	}
	return rc ?: pts_sheet_finish(sheet, err);
}
