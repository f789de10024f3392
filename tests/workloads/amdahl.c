/* Rank 0 computes alone, then all share some work. With MOVED, the calls are on other lines. */
#include <mpi.h>
#include <stdio.h>

#include "own_clock.h"

#ifdef MOVED
#line 100
#define ROUNDS 30
#else
#define ROUNDS 20
#endif

/* A macro, since an inlined function would get the samples under its own name. */
#define WORK_FOR(seconds)                                                                          \
	const double start = cpu_seconds();                                                        \
	while (cpu_seconds() - start < (seconds))                                                  \
		for (volatile int i = 0; i < 200000; i++)                                          \
			;                                                                          \
	return cpu_seconds() - start

DISTINCT static double alone(void)
{
	WORK_FOR(0.3);
}

DISTINCT static double shared(int ranks)
{
	WORK_FOR(0.1 / ranks);
}

int main(int argc, char **argv)
{
	double alone_s = 0, shared_s, values[4] = { 0 };
	int rank, ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	if (!rank && argc == 1)
		alone_s = alone();
	MPI_Bcast(values, 4, MPI_DOUBLE, 0, MPI_COMM_WORLD);
	shared_s = shared(ranks);
	for (int round = 0; round < ROUNDS; round++)
		MPI_Bcast(values, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
	if (!rank)
		printf("%f %f\n", alone_s, shared_s);
	return MPI_Finalize();
}
