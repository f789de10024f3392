#include "merge/clock_map.h"

bool pts_clock_map_extend(struct pts_clock_map *map, struct pts_clock_knot knot)
{
	knot.time = pts_clamp(knot.time, -PTS_TIME_LIMIT, PTS_TIME_LIMIT);
	knot.shift = pts_clamp(knot.shift, -PTS_TIME_LIMIT, PTS_TIME_LIMIT);
	if (map->knots.count) {
		const struct pts_clock_knot *last = &map->knots.items[map->knots.count - 1];

		if (knot.time <= last->time || knot.time + knot.shift <= last->time + last->shift)
			return true;
	}
	struct pts_clock_knot *slot = PTS_PUSH(&map->knots);

	if (slot)
		*slot = knot;
	return slot;
}

int64_t pts_clock_map_shift(const struct pts_clock_map *map, int64_t time)
{
	const struct pts_clock_knot *low = map->knots.items, *high = low + map->knots.count - 1;

	if (time <= low->time)
		return low->shift;
	if (time >= high->time)
		return high->shift;
	while (high - low > 1) {
		const struct pts_clock_knot *middle = low + (high - low) / 2;

		if (middle->time <= time)
			low = middle;
		else
			high = middle;
	}
	return low->shift + (int64_t)((__int128)(high->shift - low->shift) * (time - low->time) /
				      (high->time - low->time));
}
