/* Waits at the gate "end" in the folder argv[1]. */
#include <mpi.h>

#include "gate.h"

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Barrier(MPI_COMM_WORLD);
	gate(argv[1], "end");
	MPI_Finalize();
	return 0;
}
