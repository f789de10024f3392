/*
 * Usage: delays ROUNDS COMMON_US EXTRA_US CALLS PLANT
 *
 * In each round every rank computes for COMMON_US and makes CALLS cheap MPI calls. Then rank 0
 * spends EXTRA_US more, while a message is due to pass from it through all ranks in turn.
 * PLANT is "alone" for work that only rank 0 does, or "uneven" if the others do a tenth of it.
 *
 * Each rank prints, as JSON, its time in MPI_Recv and MPI_Barrier; that in MPI_Recv alone; how much
 * of this passed before the message was sent; and for how much rank 0's extra work was the reason
 * for certain.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../own_clock.h"

struct message {
	double sent, extra;
};

static int rank, ranks;

static double now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

/* Such a function returns the time taken, without any for which the thread stood still. */
#define WORK(name)                                                                                 \
	DISTINCT static double name(double seconds)                                                \
	{                                                                                          \
		double taken = 0;                                                                  \
		for (double last = now(), next; taken < seconds; last = next) {                    \
			for (volatile int i = 0; i < 20000; i++)                                   \
				;                                                                  \
			next = now();                                                              \
			taken += next - last < 300e-6 ? next - last : 1e-6;                        \
		}                                                                                  \
		return taken;                                                                      \
	}

WORK(common_work)
WORK(extra_work)

static void call_often(int calls)
{
	for (int i = 0; i < calls; i++)
		MPI_Barrier(MPI_COMM_SELF);
}

static double within(double value, double most)
{
	return value < 0 ? 0 : value < most ? value : most;
}

int main(int argc, char **argv)
{
	double in_barrier = 0, in_recv = 0, waited = 0, caused = 0;

	if (argc != 6)
		return 2;
	const double common = atof(argv[2]) * 1e-6, extra = atof(argv[3]) * 1e-6;
	const double of_others = strcmp(argv[5], "alone") != 0 ? extra / 10 : 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	for (int round = atoi(argv[1]); round > 0; round--) {
		double start = now();

		MPI_Barrier(MPI_COMM_WORLD);
		in_barrier += now() - start;
		common_work(common);
		call_often(atoi(argv[4]));

		const double own = extra_work(rank ? of_others : extra);
		struct message message = { start = now(), own };

		if (rank) {
			MPI_Recv(&message, 2, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD,
				 MPI_STATUS_IGNORE);
			in_recv += now() - start;
			waited += message.sent > start ? message.sent - start : 0;
			caused += within(message.sent - start, message.extra - own);
		}
		if (rank + 1 < ranks)
			MPI_Send(&message, 2, MPI_DOUBLE, rank + 1, 0, MPI_COMM_WORLD);
	}
	printf("{\"rank\": %d, \"in_mpi\": %f, \"in_recv\": %f, \"waited\": %f, \"caused\": %f}\n",
	       rank, in_barrier + in_recv, in_recv, waited, caused);
	return MPI_Finalize();
}
