/* How the times of one node's log become job time, and how well that is known. */
#ifndef PTS_MERGE_CLOCK_MAP_H
#define PTS_MERGE_CLOCK_MAP_H

#include <stdbool.h>

#include "base/array.h"
#include "merge/excisions.h"
#include "merge/numbers.h"

/* From the best to the worst. profile.db keeps these numbers. */
enum pts_clock_method {
	PTS_CLOCK_REFERENCE, /* The clock that the others are aligned to. */
	PTS_CLOCK_MESSAGES,  /* Traffic to and from the reference bounds it on both sides. */
	PTS_CLOCK_WALL,	     /* Put in place by its wall clock. */
	PTS_CLOCK_INIT,	     /* By the return of MPI_Init, since its wall clock is far off. */
	PTS_CLOCK_METHODS
};

struct pts_clock_knot {
	int64_t time; /* After the offset has been added. */
	int64_t shift;
};

struct pts_clock_map {
	int64_t offset;
	/* Ascending, in time and in time + shift. Linear between them, and constant outside. */
	PTS_ARRAY(struct pts_clock_knot) knots;
	enum pts_clock_method method;
	int64_t error_ns; /* A bound, against the reference; 0 if there is none. */
	const struct pts_excisions
		*cuts; /* Of aligned time: the model's freezes. NULL without any. */
};

/* Appends a knot, unless it would make time run backwards. False without memory. */
bool pts_clock_map_extend(struct pts_clock_map *map, struct pts_clock_knot knot);
/* Needs at least one knot. */
int64_t pts_clock_map_shift(const struct pts_clock_map *map, int64_t time);

/* Never falls as time rises, and stays within +-PTS_TIME_LIMIT. */
static inline int64_t pts_clock_map_align(const struct pts_clock_map *map, int64_t time)
{
	time = pts_add(time, map->offset);
	if (map->knots.count)
		time = pts_add(time, pts_clock_map_shift(map, time));
	return pts_clamp(time, -PTS_TIME_LIMIT, PTS_TIME_LIMIT);
}

/* The same, and without the cuts. */
static inline int64_t pts_clock_map_apply(const struct pts_clock_map *map, int64_t time)
{
	time = pts_clock_map_align(map, time);
	return map->cuts ? pts_excisions_apply(map->cuts, time) : time;
}

#endif
