#include "analysis/superstep_strays.h"

static bool add(struct pts_strays *strays, struct pts_stray stray)
{
	if (!stray.bytes_in && !stray.bytes_out)
		return true;
	struct pts_stray *added = PTS_PUSH(&strays->list);

	if (added)
		*added = stray;
	return added;
}

static bool add_thread(struct pts_strays *strays, const struct pts_slice *slice,
		       const struct pts_lane *lane)
{
	PTS_EACH(step, &lane->steps) {
		struct pts_load load = { 0 };

		pts_step_add_bytes(slice, lane, step, &load);
		if (!add(strays, (struct pts_stray){ lane->rank->rank, step->enter, load.bytes_in,
						     load.bytes_out }))
			return false;
	}
	return true;
}

static int by_rank_and_time(const void *a, const void *b)
{
	const struct pts_stray *first = a, *second = b;

	return pts_compare(first->rank, second->rank) ?: pts_compare(first->ns, second->ns);
}

bool pts_strays_gather(struct pts_strays *strays, const struct pts_slice *slice)
{
	size_t kept = 0;

	/* Only the next slice can have what a rank left unclaimed at the end of one. */
	PTS_EACH(stray, &strays->list)
		if ((stray->bytes_in || stray->bytes_out) && stray->ns >= strays->since)
			strays->list.items[kept++] = *stray;
	strays->list.count = slice->continues ? kept : 0;
	strays->since = slice->span.from;
	PTS_EACH(access, &slice->accesses)
		if (access->src != access->dst &&
		    (!add(strays, (struct pts_stray){ access->src, access->enter, 0,
						      (double)access->bytes }) ||
		     !add(strays,
			  (struct pts_stray){ access->dst, access->enter, (double)access->bytes })))
			return false;
	PTS_EACH(lane, &slice->lanes)
		if (!lane->is_main && !add_thread(strays, slice, lane))
			return false;
	if (strays->list.count)
		qsort(strays->list.items, strays->list.count, sizeof(struct pts_stray),
		      by_rank_and_time);
	return true;
}

size_t pts_strays_find(const struct pts_strays *strays, int64_t rank)
{
	size_t low = 0, high = strays->list.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strays->list.items[middle].rank < rank)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void pts_strays_claim(struct pts_strays *strays, size_t *next, int64_t rank, int64_t until,
		      struct pts_load *load)
{
	for (; *next < strays->list.count; ++*next) {
		struct pts_stray *stray = &strays->list.items[*next];

		if (stray->rank != rank || stray->ns > until)
			return;
		load->bytes_in += stray->bytes_in;
		load->bytes_out += stray->bytes_out;
		stray->bytes_in = stray->bytes_out = 0;
	}
}
