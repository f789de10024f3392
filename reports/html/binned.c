#include "reports/html/binned.h"

#include <stdlib.h>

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

/* The rows are sorted. */
static void join_alike(struct pts_binned *series)
{
	struct pts_binned_row *rows = series->rows.items;
	size_t kept = 0;

	for (size_t i = 0; i < series->rows.count; i++) {
		rows[i].bin = rows[i].bin >> series->shift << series->shift;
		if (kept && !by_key_and_bin(&rows[kept - 1], &rows[i]))
			pts_accumulate(&rows[kept - 1].ns, rows[i].ns);
		else
			rows[kept++] = rows[i];
	}
	series->rows.count = kept;
}

/* All rows cover the whole axis. */
static void join_lightest(struct pts_binned *series, size_t most_rows)
{
	struct pts_binned_row *rows = series->rows.items;

	qsort(rows, series->rows.count, sizeof(*rows), heaviest_first);
	for (size_t i = most_rows - 1; i < series->rows.count; i++)
		rows[i].key = NULL;
	qsort(rows, series->rows.count, sizeof(*rows), by_key_and_bin);
	join_alike(series);
}

static void shrink(struct pts_binned *series, size_t most_rows)
{
	if (!series->rows.count)
		return;
	qsort(series->rows.items, series->rows.count, sizeof(*series->rows.items), by_key_and_bin);
	join_alike(series);
	while (series->rows.count > most_rows && (size_t)1 << series->shift < series->bins) {
		series->shift++;
		join_alike(series);
	}
	if (series->rows.count > most_rows)
		join_lightest(series, most_rows);
}

bool pts_binned_add(struct pts_binned *series, struct pts_binned_row row)
{
	if (series->rows.count >= SLACK * series->most_rows)
		shrink(series, SLACK / 2 * series->most_rows);
	struct pts_binned_row *slot = PTS_PUSH(&series->rows);

	if (slot)
		*slot = row;
	return slot;
}

void pts_binned_finish(struct pts_binned *series)
{
	shrink(series, series->most_rows);
	if (!series->rows.count)
		return;
	struct pts_binned_row *fitted =
		reallocarray(series->rows.items, series->rows.count, sizeof(*fitted));

	if (fitted) {
		series->rows.items = fitted;
		series->rows.capacity = series->rows.count;
	}
}
