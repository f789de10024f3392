/* One rank computes and makes bursts of short calls in turn, and prints the CPU time of each. */
#include <mpi.h>
#include <stdio.h>

#include "../own_clock.h"

#define SECONDS_IN_MPI 0.6
#define BURST 20000

int main(void)
{
	double compute_s = 0, mpi_s = 0, sent = 0, received;
	long calls = 0;

	MPI_Init(NULL, NULL);
	for (; mpi_s < SECONDS_IN_MPI; calls += BURST) {
		double start = cpu_seconds();

		for (int i = 0; i < BURST; i++)
			MPI_Sendrecv(&sent, 1, MPI_DOUBLE, 0, 0, &received, 1, MPI_DOUBLE, 0, 0,
				     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		double burst_s = cpu_seconds() - start;

		mpi_s += burst_s;
		compute_s += compute_for(burst_s);
	}
	printf("%f %f %ld\n", compute_s, mpi_s, calls);
	return MPI_Finalize();
}
