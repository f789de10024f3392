/* A set of address ranges, which may nest or overlap. All zeros is an empty one. */
#ifndef PTS_SYMBOLIZER_RANGES_H
#define PTS_SYMBOLIZER_RANGES_H

#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

struct pts_range {
	uint64_t start, end;
	uint64_t reach; /* The highest end of this range and those before it. */
	size_t value;
};

struct pts_ranges {
	PTS_ARRAY(struct pts_range) list;
};

/* Ignores an empty range. Returns 0 or -ENOMEM. */
PTS_MUST_CHECK int pts_ranges_add(struct pts_ranges *ranges, uint64_t start, uint64_t end,
				  size_t value);
/* Call after the last addition and before the first question. */
void pts_ranges_sort(struct pts_ranges *ranges);
void pts_ranges_clear(struct pts_ranges *ranges);

/* Of the ranges that hold the address, the one with the highest value; or NULL. */
const struct pts_range *pts_ranges_find(const struct pts_ranges *ranges, uint64_t address);
/* For an address in no range: where the nearest range below it ends, or 0. */
uint64_t pts_ranges_gap_start(const struct pts_ranges *ranges, uint64_t address);
/* Where the nearest range above it starts, or UINT64_MAX. */
uint64_t pts_ranges_gap_end(const struct pts_ranges *ranges, uint64_t address);

#endif
