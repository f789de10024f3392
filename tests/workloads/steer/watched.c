/*
 * Three ranks that stay as they are until the gate "end" opens in the folder argv[1]: rank 0
 * computes, rank 1 waits for it, and rank 2 sleeps between messages of 1,000 bytes to itself.
 */
#include <mpi.h>

#include "gate.h"

static __attribute__((noinline)) void crunch(void)
{
	for (volatile int i = 0; i < 5000000; i++)
		continue;
}

static void doze(void)
{
	static char out[1000], in[sizeof(out)];

	usleep(20000);
	MPI_Sendrecv(out, sizeof(out), MPI_CHAR, 2, 0, in, sizeof(in), MPI_CHAR, 2, 0,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
	int rank, token = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	puts("started");
	fflush(stdout);
	if (rank == 1)
		MPI_Recv(&token, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* waits */
	while (!gate_is_open(argv[1], "end"))
		(rank ? doze : crunch)();
	if (rank == 0)
		MPI_Send(&token, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
	return MPI_Finalize();
}
