/* Sleeps until the folder argv[1] has a file "go". Then rank 0 computes until it has one "end". */
#include <mpi.h>

#include "../own_clock.h"
#include "gate.h"

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	gate(argv[1], "go");
	while (!rank && !gate_is_open(argv[1], "end"))
		compute_for(0.01);
	MPI_Barrier(MPI_COMM_WORLD);
	return MPI_Finalize();
}
