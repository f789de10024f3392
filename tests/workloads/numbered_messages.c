/*
 * Two ranks trade rounds of messages on several channels, faster than a small budget lets them be
 * traced. A message's size is its number on its channel plus an offset for the channel, modulo a
 * prime. In each round, rank 1 first waits in MPI_Recv while rank 0 computes.
 *
 * Usage: numbered_messages ROUNDS SECONDS WORK_S. After ROUNDS it goes on for SECONDS. Each rank
 * prints what its own clock measured, as a line of JSON.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "own_clock.h"

enum {
	COMMS = 2,
	TAGS = 2,
	CHANNELS = COMMS * TAGS,
	DEPTH = 2, /* Messages on each channel in a round. */
	MESSAGES = CHANNELS * DEPTH,
	SIZES = 251,
	TOKEN_TAG = TAGS,
	ROUNDS_PER_BARRIER = 16,
};

static MPI_Comm comms[COMMS];

/* Receives are posted in another order than the sends, every third with a wildcard. */
static void exchange(int peer, long round)
{
	static char out[SIZES], in[MESSAGES][SIZES];
	MPI_Request requests[MESSAGES];

	for (int i = 0; i < MESSAGES; i++) {
		int channel = CHANNELS - 1 - i % CHANNELS;

		MPI_Irecv(in[i], SIZES, MPI_CHAR, i % 3 ? peer : MPI_ANY_SOURCE, channel % TAGS,
			  comms[channel / TAGS], &requests[i]);
	}
	for (int i = 0; i < MESSAGES; i++)
		MPI_Send(out,
			 (int)((round * DEPTH + i % DEPTH + i / DEPTH * SIZES / CHANNELS) % SIZES),
			 MPI_CHAR, peer, i / DEPTH % TAGS, comms[i / DEPTH / TAGS]);
	for (int i = MESSAGES; i--;)
		MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static DISTINCT double work(double seconds)
{
	double start = read_clock(CLOCK_MONOTONIC), now;

	do
		now = read_clock(CLOCK_MONOTONIC);
	while (now - start < seconds);
	return now - start;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;

	const long first_rounds = strtol(argv[1], NULL, 10);
	const double seconds = strtod(argv[2], NULL), work_each_s = strtod(argv[3], NULL);
	double work_s = 0, recv_s = 0, deadline = 0;
	int rank, more = 1;
	long round = 0;

	MPI_Init(&argc, &argv);

	double start = read_clock(CLOCK_MONOTONIC);

	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	comms[0] = MPI_COMM_WORLD;
	MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
	for (; more; round++) {
		double before = read_clock(CLOCK_MONOTONIC);

		if (rank == 0) {
			work_s += work(work_each_s);
			deadline = round <= first_rounds ? before + seconds : deadline;
			more = before < deadline;
			MPI_Send(&more, 1, MPI_INT, 1, TOKEN_TAG, MPI_COMM_WORLD);
		} else {
			MPI_Recv(&more, 1, MPI_INT, 0, TOKEN_TAG, MPI_COMM_WORLD,
				 MPI_STATUS_IGNORE);
			recv_s += read_clock(CLOCK_MONOTONIC) - before;
		}
		exchange(1 - rank, round);
		if (round % ROUNDS_PER_BARRIER == 0)
			MPI_Barrier(comms[1]);
	}
	double wall_s = read_clock(CLOCK_MONOTONIC) - start;

	MPI_Finalize();
	printf("{\"rank\": %d, \"rounds\": %ld, \"wall_s\": %f, \"work_s\": %f, \"recv_s\": %f}\n",
	       rank, round, wall_s, work_s, recv_s);
	return 0;
}
