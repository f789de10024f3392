/* Arithmetic on values from logs, which may hold anything. */
#ifndef PTS_MERGE_NUMBERS_H
#define PTS_MERGE_NUMBERS_H

#include <stdint.h>

/* 36 years in ns: a few times or durations within it add up without overflow. */
#define PTS_TIME_LIMIT (INT64_C(1) << 60)

static inline int64_t pts_min(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t pts_max(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static inline int64_t pts_clamp(int64_t value, int64_t low, int64_t high)
{
	return pts_max(low, pts_min(value, high));
}

static inline int pts_compare(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

/* Stops at the ends of the range. */
static inline int64_t pts_add(int64_t a, int64_t b)
{
	int64_t sum;

	if (__builtin_add_overflow(a, b, &sum))
		return a < 0 ? INT64_MIN : INT64_MAX;
	return sum;
}

/* For totals, which never fall: a negative amount counts for nothing. */
static inline void pts_accumulate(int64_t *total, int64_t amount)
{
	*total = pts_add(*total, pts_max(amount, 0));
}

static inline int64_t pts_duration(int64_t ns)
{
	return pts_clamp(ns, 0, PTS_TIME_LIMIT);
}

#endif
