/* Two ranks swap 800 bytes ten times. Between swaps, rank 0 computes four times as much. */
#include <mpi.h>

static __attribute__((noinline)) double relax(long steps)
{
	double sum = 0;

	for (long i = 1; i <= steps; i++)
		sum += 1.0 / (sum + (double)i);
	return sum;
}

int main(int argc, char **argv)
{
	double edge[100] = { 0 }, halo[100];
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int step = 0; step < 10; step++) {
		edge[step] = relax((rank ? 2000000 : 8000000) + step);
		MPI_Sendrecv(edge, 100, MPI_DOUBLE, 1 - rank, 0, halo, 100, MPI_DOUBLE, 1 - rank, 0,
			     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	return MPI_Finalize();
}
