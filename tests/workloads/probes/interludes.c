/* Calls step() 1, 2, 4, 8 and 16 times, so that the sum tells which of these were recorded. */
#include <mpi.h>

#include "../steer/gate.h"

static volatile int sink;

__attribute__((noinline)) void step(int value)
{
	sink = value;
}

static void run(int calls)
{
	for (int i = 0; i < calls; i++)
		step(i);
}

__attribute__((noinline)) void spans_gates(const char *folder)
{
	gate(folder, "second");
	run(4);
	gate(folder, "third");
	sink = 0;
}

__attribute__((noinline)) void spans_pcontrol(void)
{
	MPI_Pcontrol(0);
	run(8);
	MPI_Pcontrol(1);
	sink = 0;
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	run(1);
	gate(argv[1], "first");
	run(2);

	double start = MPI_Wtime();

	spans_gates(argv[1]);
	printf("outside %.6f\n", MPI_Wtime() - start);
	spans_pcontrol();
	run(16);
	MPI_Finalize();
	return 0;
}
