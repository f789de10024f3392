/* Calls step() 1, 2, 4, 8 and 16 times, so that the sum tells which of these were recorded. */
#include <mpi.h>

#include "../steer/gate.h"
#include "step.h"

__attribute__((noinline)) void spans_gates(const char *folder)
{
	gate(folder, "second");
	take_steps(4);
	gate(folder, "third");
	sink = 0;
}

__attribute__((noinline)) void spans_pcontrol(void)
{
	MPI_Pcontrol(0);
	take_steps(8);
	MPI_Pcontrol(1);
	sink = 0;
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	take_steps(1);
	gate(argv[1], "first");
	take_steps(2);

	double start = MPI_Wtime();

	spans_gates(argv[1]);
	printf("outside %.6f\n", MPI_Wtime() - start);
	spans_pcontrol();
	take_steps(16);
	MPI_Finalize();
	return 0;
}
