/*
 * stolen_time SECONDS [LONGEST_US]: each rank spins on the cycle counter, and prints the share of
 * its time that it lost in gaps between two readings. That is what interrupts and other tasks took.
 * Gaps above LONGEST_US (default 1000) are given apart: on a shared machine they are mostly other
 * people's work. The last figure is the share of the time for which the rank was off the CPU.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <x86intrin.h>

/* Far above a turn of the loop, and below the cheapest interrupt. */
#define SHORTEST_GAP_US 0.3

struct gaps {
	uint64_t count, cycles;
};

static double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double cycles_per_us(void)
{
	double start = seconds_on(CLOCK_MONOTONIC), elapsed;
	uint64_t first = __rdtsc();

	do
		elapsed = seconds_on(CLOCK_MONOTONIC) - start;
	while (elapsed < 0.005);
	return (double)(__rdtsc() - first) / (elapsed * 1e6);
}

static void spin(uint64_t cycles, uint64_t shortest, uint64_t longest, struct gaps found[2])
{
	for (uint64_t previous = __rdtsc(), end = previous + cycles; previous < end;) {
		uint64_t now = __rdtsc(), gap = now - previous;

		if (gap >= shortest) {
			found[gap > longest].count++;
			found[gap > longest].cycles += gap;
		}
		previous = now;
	}
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
	double longest_us = argc > 2 ? strtod(argv[2], NULL) : 1000;
	double per_us = cycles_per_us(), cycles = seconds * 1e6 * per_us;
	struct gaps found[2] = { 0 };
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	double away = seconds_on(CLOCK_THREAD_CPUTIME_ID) - seconds_on(CLOCK_MONOTONIC);

	spin((uint64_t)cycles, (uint64_t)(SHORTEST_GAP_US * per_us),
	     (uint64_t)(longest_us * per_us), found);
	away += seconds_on(CLOCK_MONOTONIC) - seconds_on(CLOCK_THREAD_CPUTIME_ID);
	MPI_Finalize();
	printf("rank %d stolen_pct %.4f short_pct %.4f short_gaps %lu long_gaps %lu "
	       "off_cpu_pct %.4f\n",
	       rank, 100 * (double)(found[0].cycles + found[1].cycles) / cycles,
	       100 * (double)found[0].cycles / cycles, found[0].count, found[1].count,
	       100 * away / seconds);
	return 0;
}
