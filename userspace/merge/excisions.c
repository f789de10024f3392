#include "merge/excisions.h"

#include <stdlib.h>

#include "merge/numbers.h"

bool pts_excisions_add(struct pts_excisions *cuts, int64_t from, int64_t to)
{
	const struct pts_excision cut = { pts_clamp(from, -PTS_TIME_LIMIT, PTS_TIME_LIMIT),
					  pts_clamp(to, -PTS_TIME_LIMIT, PTS_TIME_LIMIT) };

	if (cut.to <= cut.from)
		return true;
	struct pts_excision *slot = PTS_PUSH(&cuts->list);

	if (slot)
		*slot = cut;
	return slot;
}

static int compare_starts(const void *a, const void *b)
{
	return pts_compare(((const struct pts_excision *)a)->from,
			   ((const struct pts_excision *)b)->from);
}

void pts_excisions_finish(struct pts_excisions *cuts)
{
	struct pts_excision *last = cuts->list.items;

	if (!cuts->list.count)
		return;
	qsort(last, cuts->list.count, sizeof(*last), compare_starts);
	PTS_EACH(cut, &cuts->list) {
		if (cut->from <= last->to)
			last->to = pts_max(last->to, cut->to);
		else
			*++last = *cut;
	}
	cuts->list.count = last + 1 - cuts->list.items;
	cuts->total_ns = 0;
	PTS_EACH(cut, &cuts->list) {
		cut->before_ns = cuts->total_ns;
		cuts->total_ns += cut->to - cut->from;
	}
}

/* The last that starts at or before time, or NULL. */
static const struct pts_excision *latest(const struct pts_excisions *cuts, int64_t time)
{
	size_t low = 0, high = cuts->list.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (cuts->list.items[middle].from <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &cuts->list.items[low - 1] : NULL;
}

bool pts_excisions_have(const struct pts_excisions *cuts, int64_t time)
{
	const struct pts_excision *cut = latest(cuts, time);

	return cut && time < cut->to;
}

int64_t pts_excisions_apply(const struct pts_excisions *cuts, int64_t time)
{
	const struct pts_excision *cut = latest(cuts, time);

	return cut ? time - cut->before_ns - (pts_min(time, cut->to) - cut->from) : time;
}
