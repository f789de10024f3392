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

/* The last knot at or before a time that lies between the first and the last. */
static size_t search(const struct pts_clock_map *map, int64_t time)
{
	size_t low = 0, high = map->knots.count - 1;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (map->knots.items[middle].time <= time)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static int64_t interpolate(const struct pts_clock_knot *from, int64_t time)
{
	const int64_t rise = from[1].shift - from->shift, run = from[1].time - from->time;
	int64_t product;

	/* A division of 128 bits is several times slower. */
	if (__builtin_mul_overflow(rise, time - from->time, &product))
		return from->shift + (int64_t)((__int128)rise * (time - from->time) / run);
	return from->shift + product / run;
}

int64_t pts_clock_map_shift(const struct pts_clock_map *map, int64_t time)
{
	/* Times mostly come in order, so the knot that served last is likely to serve again. */
	static _Thread_local size_t recent;
	const struct pts_clock_knot *knots = map->knots.items;
	const size_t last = map->knots.count - 1;

	if (time <= knots[0].time)
		return knots[0].shift;
	if (time >= knots[last].time)
		return knots[last].shift;
	if (recent >= last || time < knots[recent].time || time >= knots[recent + 1].time)
		recent = search(map, time);
	return interpolate(&knots[recent], time);
}
