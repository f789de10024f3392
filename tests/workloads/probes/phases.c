/* Calls step() 100, 200 and 400 times, plus its rank, with a gate before each phase but the first.
 */
#include <mpi.h>

#include "../steer/gate.h"
#include "step.h"

static void run(int calls)
{
	take_steps(calls);
	MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
	int rank;

	step(0);
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	run(100 + rank);
	gate(argv[1], "second");
	run(200 + rank);
	gate(argv[1], "third");
	run(400 + rank);
	MPI_Finalize();
	return 0;
}
