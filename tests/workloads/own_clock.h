/* For programs that measure themselves, so that a test knows the answer on a busy machine too. */
#ifndef OWN_CLOCK_H
#define OWN_CLOCK_H

#include <time.h>

/* Keeps a function in the stack under its own name: not inlined, cloned or merged with a twin. */
#ifdef __clang__
#define DISTINCT __attribute__((noinline))
#else
#define DISTINCT __attribute__((noipa))
#endif

static inline double read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec + now.tv_nsec * 1e-9;
}

static inline double cpu_seconds(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

/* Computes in the caller's frame for at least this long, and returns the CPU time taken. */
static inline __attribute__((always_inline)) double compute_for(double seconds)
{
	double start = cpu_seconds(), taken;

	do {
		for (volatile int i = 0; i < 200000; i++)
			;
		taken = cpu_seconds() - start;
	} while (taken < seconds);
	return taken;
}

#endif
