/* Three steps, each with a region in a region. argv[1] names the inner one. */
#include <mpi.h>
#include <ptsample.h>

#include "../own_clock.h"

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	for (int step = 1; step <= 3; step++) {
		ptsample_region_begin("step");
		ptsample_region_begin(argv[1]);
		compute_for(0.04);
		ptsample_region_end(argv[1]);
		MPI_Barrier(MPI_COMM_WORLD);
		compute_for(0.02);
		ptsample_region_end("step");
		ptsample_counter("residual", 1.0 / (1 << step));
		compute_for(0.02);
	}
	MPI_Finalize();
	return 0;
}
