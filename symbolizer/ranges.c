#include "symbolizer/ranges.h"

#include <stdlib.h>

int pts_ranges_add(struct pts_ranges *ranges, uint64_t start, uint64_t end, size_t value)
{
	if (end <= start)
		return 0;

	struct pts_range *range = PTS_PUSH(&ranges->list);

	if (!range)
		return -ENOMEM;
	*range = (struct pts_range){ .start = start, .end = end, .value = value };
	return 0;
}

static int by_start(const void *left, const void *right)
{
	const struct pts_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void pts_ranges_sort(struct pts_ranges *ranges)
{
	uint64_t reach = 0;

	if (ranges->list.count)
		qsort(ranges->list.items, ranges->list.count, sizeof(struct pts_range), by_start);
	PTS_EACH(range, &ranges->list) {
		if (range->end > reach)
			reach = range->end;
		range->reach = reach;
	}
}

void pts_ranges_clear(struct pts_ranges *ranges)
{
	free(ranges->list.items);
	*ranges = (struct pts_ranges){ 0 };
}

static size_t count_starting_by(const struct pts_ranges *ranges, uint64_t address)
{
	size_t low = 0, high = ranges->list.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->list.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct pts_range *pts_ranges_find(const struct pts_ranges *ranges, uint64_t address)
{
	const struct pts_range *best = NULL;

	for (size_t i = count_starting_by(ranges, address); i > 0; i--) {
		const struct pts_range *range = &ranges->list.items[i - 1];

		if (range->reach <= address)
			break;
		if (range->end > address && (!best || range->value > best->value))
			best = range;
	}
	return best;
}

uint64_t pts_ranges_gap_start(const struct pts_ranges *ranges, uint64_t address)
{
	size_t before = count_starting_by(ranges, address);

	return before ? ranges->list.items[before - 1].reach : 0;
}

uint64_t pts_ranges_gap_end(const struct pts_ranges *ranges, uint64_t address)
{
	size_t next = count_starting_by(ranges, address);

	return next < ranges->list.count ? ranges->list.items[next].start : UINT64_MAX;
}
