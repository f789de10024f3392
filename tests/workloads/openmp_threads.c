/*
 * Each rank has three OpenMP threads, started before MPI_Init. Thread k of rank r then computes for
 * (k + 1 + r) tenths of a second.
 */
#include <mpi.h>

#include "own_clock.h"

enum {
	THREADS = 3
};

static DISTINCT void share_of_work(int tenths)
{
	compute_for(0.1 * tenths);
}

int main(int argc, char **argv)
{
	int rank, provided, started = 0;

#pragma omp parallel num_threads(THREADS) reduction(+ : started)
	started++;
	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel for num_threads(THREADS) schedule(static, 1)
	for (int thread = 0; thread < THREADS; thread++)
		share_of_work(thread + 1 + rank);
	MPI_Finalize();
	return started != THREADS;
}
