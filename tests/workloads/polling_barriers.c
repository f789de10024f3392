/*
 * Two ranks compute for milliseconds, sleep in turns, and poll for the end of a barrier. Each
 * prints [rank, its wall time in MPI].
 */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#include "own_clock.h"

int main(int argc, char **argv)
{
	double mpi_s = 0;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int round = 0; round < 150; round++) {
		MPI_Request barrier;

		compute_for(rank ? 0.0005 : 0.002);
		if (round % 2 == rank)
			usleep(3000);
		mpi_s -= read_clock(CLOCK_MONOTONIC);
		MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
		for (int done = 0; !done;)
			MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
		mpi_s += read_clock(CLOCK_MONOTONIC);
	}
	MPI_Finalize();
	printf("[%d, %f]\n", rank, mpi_s);
	return 0;
}
