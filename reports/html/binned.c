#include "reports/html/binned.h"

#include <stdlib.h>

#include "base/cleanup.h"
#include "merge/numbers.h"

/* Rows are joined when they are so many times too many. */
#define SLACK 8

static int by_key_and_bin(const void *left, const void *right)
{
	const struct pts_binned_row *a = left, *b = right;

	if (a->key != b->key)
		return (uintptr_t)a->key < (uintptr_t)b->key ? -1 : 1;
	return (a->bin > b->bin) - (a->bin < b->bin);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct pts_binned_row *a = left, *b = right;

	return (a->ns < b->ns) - (a->ns > b->ns);
}

static size_t hash_of(const struct pts_binned_row *row, int bits)
{
	const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);

	return ((uintptr_t)row->key * golden + row->bin) * golden >> (64 - bits);
}

/* Keeps the order in which they first came. Sorting would take several times as long. */
static bool join_alike(struct pts_binned *series)
{
	struct pts_binned_row *rows = series->rows.items;
	const int bits = 66 - __builtin_clzll(series->rows.count);
	const size_t size = (size_t)1 << bits;
	/* Each is 1 more than the place of a kept row, or 0. */
	PTS_AUTO(memory) uint32_t *slots = calloc(size, sizeof(*slots));
	uint32_t kept = 0;

	if (!slots)
		return false;
	PTS_EACH(row, &series->rows) {
		row->bin = row->bin >> series->shift << series->shift;

		size_t at = hash_of(row, bits);

		while (slots[at] && by_key_and_bin(&rows[slots[at] - 1], row))
			at = (at + 1) & (size - 1);
		if (slots[at]) {
			pts_accumulate(&rows[slots[at] - 1].ns, row->ns);
		} else {
			rows[kept] = *row;
			slots[at] = ++kept;
		}
	}
	series->rows.count = kept;
	return true;
}

/* All rows cover the whole axis. */
static bool join_lightest(struct pts_binned *series, size_t most_rows)
{
	struct pts_binned_row *rows = series->rows.items;

	qsort(rows, series->rows.count, sizeof(*rows), heaviest_first);
	for (size_t i = most_rows - 1; i < series->rows.count; i++)
		rows[i].key = NULL;
	return join_alike(series);
}

/* There is at least one row. */
static bool shrink(struct pts_binned *series, size_t most_rows)
{
	for (; join_alike(series); series->shift++) {
		if (series->rows.count <= most_rows)
			return true;
		if ((size_t)1 << series->shift >= series->bins)
			return join_lightest(series, most_rows);
	}
	return false;
}

bool pts_binned_add(struct pts_binned *series, struct pts_binned_row row)
{
	if (series->rows.count >= SLACK * series->most_rows &&
	    !shrink(series, SLACK / 2 * series->most_rows))
		return false;
	struct pts_binned_row *slot = PTS_PUSH(&series->rows);

	if (slot)
		*slot = row;
	return slot;
}

bool pts_binned_finish(struct pts_binned *series)
{
	if (!series->rows.count)
		return true;
	if (!shrink(series, series->most_rows))
		return false;
	qsort(series->rows.items, series->rows.count, sizeof(*series->rows.items), by_key_and_bin);

	struct pts_binned_row *fitted =
		reallocarray(series->rows.items, series->rows.count, sizeof(*fitted));

	if (fitted) {
		series->rows.items = fitted;
		series->rows.capacity = series->rows.count;
	}
	return true;
}
