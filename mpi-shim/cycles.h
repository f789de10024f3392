/* The processor's cycle counter: a third of the cost of clock_gettime(). The agent converts it. */
#ifndef PTS_SHIM_CYCLES_H
#define PTS_SHIM_CYCLES_H

#include <stdint.h>

#if defined(__x86_64__)
/* The kernel's name for the counter. It is its clock source only if all CPUs agree on it. */
#define PTS_CYCLE_CLOCKSOURCE "tsc"

static inline uint64_t pts_cycles(void)
{
	return __builtin_ia32_rdtsc();
}
#else
#error "ptsample has no cycle counter for this processor"
#endif

#endif
