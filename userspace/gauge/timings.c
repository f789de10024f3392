#include "gauge/timings.h"

#include <stdlib.h>

#include "base/clock.h"

double pts_gauge_now(void)
{
	return pts_seconds(pts_clock_ns(CLOCK_MONOTONIC));
}

void pts_gauge_pause(double seconds)
{
	const double end = pts_gauge_now() + seconds;

	while (pts_gauge_now() < end)
		continue;
}

bool pts_timings_want_more(const struct pts_timings *timings)
{
	return !timings->count ||
	       (timings->count < timings->wanted && pts_gauge_now() < timings->deadline);
}

void pts_timings_add(struct pts_timings *timings, double seconds)
{
	if (timings->count < PTS_MOST_TIMINGS)
		timings->seconds[timings->count++] = seconds;
}

static int ascending(const void *left, const void *right)
{
	const double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double pts_timings_least(struct pts_timings *timings)
{
	qsort(timings->seconds, (size_t)timings->count, sizeof(double), ascending);
	return timings->seconds[0];
}

double pts_timings_median(struct pts_timings *timings)
{
	pts_timings_least(timings);
	return timings->seconds[(timings->count - 1) / 2];
}

double pts_timings_lower_quartile(struct pts_timings *timings)
{
	pts_timings_least(timings);
	return timings->seconds[timings->count / 4];
}

double pts_timings_undisturbed(struct pts_timings *timings)
{
	const double most = 3 * pts_timings_least(timings);
	int last = 0;

	while (last + 1 < timings->count && timings->seconds[last + 1] <= most)
		last++;
	return timings->seconds[last / 2];
}
