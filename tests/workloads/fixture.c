/*
 * The program of the recordings in tests/fixtures, for 2 ranks. In each of 5 rounds rank 0 computes
 * for 20 ms and rank 1 for 10; rank 0 sends 800 bytes, rank 1 sends 80, and both reduce 8.
 */
#include <mpi.h>

#include "own_clock.h"

DISTINCT static void relax(int rank)
{
	compute_for(rank ? 0.01 : 0.02);
}

DISTINCT static void exchange(int rank)
{
	static double out[100], in[100];
	MPI_Request request;

	MPI_Irecv(in, 100, MPI_DOUBLE, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, &request);
	MPI_Send(out, rank ? 10 : 100, MPI_DOUBLE, 1 - rank, 7, MPI_COMM_WORLD);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
	double sum = 0;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int round = 0; round < 5; round++) {
		relax(rank);
		exchange(rank);
		MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	}
	return MPI_Finalize();
}
