/* An MPI program whose regions and counters are known. It prints what its own clock measured. */
#include <mpi.h>
#include <stdio.h>

#include "mpi-shim/include/ptsample.h"
#include "now.h"

#define STEPS 20

/* The region's time lies between these two, however the machine treats us. */
static double inner_s, outer_s;

__attribute__((noinline)) static void solve(double seconds)
{
	double before = now();

	ptsample_region_begin("solve");
	inner_s += spin(seconds);
	ptsample_region_end("solve");
	outer_s += now() - before;
}

int main(int argc, char **argv)
{
	int rank;

	ptsample_region_begin("all");
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int step = 1; step <= STEPS; step++) {
		ptsample_region_begin("step");
		solve(0.002 * (rank + 1));
		ptsample_region_begin("exchange");
		MPI_Barrier(MPI_COMM_WORLD);
		ptsample_region_end("exchange");
		ptsample_counter("residual", 100 * rank - step);
		ptsample_region_end("step");
	}
	MPI_Finalize();
	ptsample_region_end("all");
	printf("%d %.9f %.9f\n", rank, inner_s, outer_s);
	return 0;
}
