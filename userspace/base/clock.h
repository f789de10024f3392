#ifndef PTS_BASE_CLOCK_H
#define PTS_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define PTS_NS_PER_MS INT64_C(1000000)
#define PTS_NS_PER_S INT64_C(1000000000)

static inline int64_t pts_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * PTS_NS_PER_S + now.tv_nsec;
}

static inline double pts_seconds(int64_t ns)
{
	return (double)ns / PTS_NS_PER_S;
}

#endif
