#ifndef NOW_H
#define NOW_H

#include <time.h>

static inline double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Returns how long it really took. */
static inline double spin(double seconds)
{
	double start = now(), end;

	while ((end = now()) < start + seconds)
		continue;
	return end - start;
}

#endif
