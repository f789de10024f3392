/*
 * bsp_rounds SECONDS UNIT_S BYTES: two supersteps in turn, on two ranks. In the first, rank 0
 * computes for three units and sends BYTES, and rank 1 for one unit and sends a quarter of that. In
 * the second, both compute for one unit and reduce 8 bytes. Rank 0 prints the sums of their w.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "own_clock.h"

#define LEAST_ROUNDS 40
#define MOST_ROUNDS 1000000

static double taken[MOST_ROUNDS][2], left_mpi;
static char outgoing[1 << 20], incoming[1 << 20];

static double now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

static inline __attribute__((always_inline)) void spin(double seconds)
{
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
		for (volatile int i = 0; i < 3000; i++)
			;
}

static DISTINCT void uneven_work(double seconds)
{
	spin(seconds);
}

static DISTINCT void even_work(double seconds)
{
	spin(seconds);
}

static DISTINCT double exchange(int rank, int bytes)
{
	double computed = now() - left_mpi;

	MPI_Sendrecv(outgoing, rank ? bytes / 4 : bytes, MPI_BYTE, !rank, 0, incoming, bytes,
		     MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Barrier(MPI_COMM_WORLD);
	left_mpi = now();
	return computed;
}

static DISTINCT double agree(double *elapsed)
{
	double computed = now() - left_mpi;

	MPI_Allreduce(MPI_IN_PLACE, elapsed, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
	left_mpi = now();
	return computed;
}

int main(int argc, char **argv)
{
	double seconds = strtod(argv[1], NULL), unit = strtod(argv[2], NULL), w[2] = { 0 };
	int bytes = (int)strtol(argv[3], NULL, 10), rank, rounds = 0;

	MPI_Init(&argc, &argv);
	double start = left_mpi = now(), elapsed = 0;

	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (; rounds < (elapsed < seconds ? MOST_ROUNDS : LEAST_ROUNDS); rounds++) {
		uneven_work(rank ? unit : 3 * unit);
		taken[rounds][0] = exchange(rank, bytes);
		even_work(unit);
		elapsed = now() - start;
		taken[rounds][1] = agree(&elapsed);
	}
	MPI_Reduce(rank ? (void *)taken : MPI_IN_PLACE, taken, 2 * rounds, MPI_DOUBLE, MPI_MAX, 0,
		   MPI_COMM_WORLD);
	for (int i = 0; i < 2 * rounds; i++)
		w[i % 2] += taken[i / 2][i % 2];
	if (!rank)
		printf("{\"rounds\": %d, \"w_s\": [%f, %f]}\n", rounds, w[0], w[1]);
	MPI_Finalize();
	return 0;
}
