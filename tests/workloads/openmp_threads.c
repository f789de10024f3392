/*
 * Each rank has three OpenMP threads, started before MPI_Init. Thread k of rank r then computes for
 * (k + 1 + r) tenths of a second.
 */
#include <mpi.h>

#include "own_clock.h"

enum {
	THREADS = 3
};

/* Reading the clock can end a turn on a crowded CPU, so that no tick finds the thread: be sparing.
 */
static DISTINCT void share_of_work(int tenths)
{
	for (double end = cpu_seconds() + 0.1 * tenths; cpu_seconds() < end;)
		for (volatile int i = 0; i < 6000000; i++)
			;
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
