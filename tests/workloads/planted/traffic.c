/*
 * Usage: traffic PATTERN ROUNDS BYTES WORK_0 WORK_1
 *
 * In each round, even ranks compute for WORK_0 microseconds of CPU time and odd ones for WORK_1.
 * Then each pair passes BYTES in the pattern of that name. Rank 0 prints the seconds that it took.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PATTERN static __attribute__((noinline)) void

static int rank, bytes;
static long work_us;
static char *outgoing, *incoming;

static void check(int code)
{
	if (code != MPI_SUCCESS)
		MPI_Abort(MPI_COMM_WORLD, 1);
}

static long cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static __attribute__((noinline)) void compute(void)
{
	if (!work_us)
		return;
	for (long end = cpu_us() + work_us; cpu_us() < end;)
		for (volatile int i = 0; i < 5000; i++)
			;
}

#define SEND(count) check(MPI_Send(outgoing, count, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD))
#define RECEIVE(count)                                                                             \
	check(MPI_Recv(incoming, count, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE))

/* From the even rank to the odd one. */
PATTERN stream(void)
{
	compute();
	if (rank % 2)
		RECEIVE(bytes);
	else
		SEND(bytes);
}

/* The same, and one byte comes back. */
PATTERN deliver(void)
{
	compute();
	if (rank % 2) {
		RECEIVE(bytes);
		SEND(1);
	} else {
		SEND(bytes);
		RECEIVE(1);
	}
}

/* Only one of the two computes at a time. */
PATTERN take_turns(void)
{
	if (rank % 2)
		RECEIVE(bytes);
	compute();
	SEND(bytes);
	if (!(rank % 2))
		RECEIVE(bytes);
}

PATTERN swap(void)
{
	MPI_Request requests[2];

	compute();
	check(MPI_Irecv(incoming, bytes, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD, &requests[0]));
	check(MPI_Isend(outgoing, bytes, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD, &requests[1]));
	check(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
}

/* From the last rank to all. */
PATTERN broadcast(void)
{
	int ranks;

	compute();
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	check(MPI_Bcast(incoming, bytes, MPI_BYTE, ranks - 1, MPI_COMM_WORLD));
}

static const struct pattern {
	const char *name;
	void (*round)(void);
} patterns[] = {
	{ "stream", stream }, { "deliver", deliver },	  { "take_turns", take_turns },
	{ "swap", swap },     { "broadcast", broadcast }, { NULL },
};

int main(int argc, char **argv)
{
	const struct pattern *pattern = patterns;

	while (argc == 6 && pattern->name && strcmp(pattern->name, argv[1]) != 0)
		pattern++;
	if (argc != 6 || !pattern->name)
		return 2;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	bytes = (int)strtol(argv[3], NULL, 10);
	work_us = strtol(argv[4 + rank % 2], NULL, 10);
	outgoing = calloc(2, bytes);
	if (!outgoing)
		return 1;
	incoming = outgoing + bytes;

	double start = MPI_Wtime();

	for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
		pattern->round();
	MPI_Barrier(MPI_COMM_WORLD);
	if (!rank)
		printf("%.3f\n", MPI_Wtime() - start);
	free(outgoing);
	return MPI_Finalize();
}
