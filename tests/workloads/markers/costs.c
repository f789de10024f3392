/* What the markers cost, with or without ptsample. The time of the loop itself is included. */
#include <stdio.h>

#include "mpi-shim/include/ptsample.h"
#include "now.h"

#define BATCHES 200
#define CALLS 10000

static void visit(void)
{
	for (int i = 0; i < CALLS; i++) {
		ptsample_region_begin("exchange");
		ptsample_region_end("exchange");
	}
}

static void count(void)
{
	for (int i = 0; i < CALLS; i++)
		ptsample_counter("residual", i);
}

/* The best batch, which nothing has interrupted. */
static double best_ns(void (*batch)(void))
{
	double best = 1;

	for (int i = 0; i < BATCHES; i++) {
		double start = now();

		batch();

		double taken = now() - start;

		best = taken < best ? taken : best;
	}
	return best * 1e9 / CALLS;
}

int main(void)
{
	double region_ns = best_ns(visit), counter_ns = best_ns(count);

	printf("region_ns %.3f counter_ns %.3f total_s %.6f\n", region_ns, counter_ns,
	       (region_ns + counter_ns) * 1e-9 * BATCHES * CALLS);
	return 0;
}
