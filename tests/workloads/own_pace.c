/* Preloaded: in ptsample, each reading of the monotonic clock is STEP_MS later than the last. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
	static long elapsed_ms;
	const char *step = getenv("STEP_MS");

	if (!step || clock != CLOCK_MONOTONIC ||
	    strcmp(program_invocation_short_name, "ptsample") != 0)
		return (int)syscall(SYS_clock_gettime, clock, now);

	long ms = __atomic_add_fetch(&elapsed_ms, strtol(step, NULL, 10), __ATOMIC_RELAXED);

	*now = (struct timespec){ 1 + ms / 1000, ms % 1000 * 1000000 };
	return 0;
}
