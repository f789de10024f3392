/*
 * late_partner ROUNDS MICROSECONDS [CASE], on 3 ranks. In each case rank 1 dawdles before every
 * round, and rank 2 waits for it. Their collectives are on a communicator that lacks rank 0, which
 * ends at once. Prints each case's name, the least and the most seconds that rank 2 can have waited
 * by the ranks' common clock, and those that it spent in MPI. The first two differ where a rank
 * lost its CPU, which may have been between reading the clock and entering MPI.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../own_clock.h"

enum {
	LATE = 1,
	WAITER,
	POLLED = 256,
	LARGE = 1 << 18
};

static int rank, word, sum, done;
static char buffer[LARGE];
static MPI_Comm pair; /* The late rank is its first. */

static DISTINCT void blocking(void)
{
	if (rank == LATE)
		MPI_Send(&word, 1, MPI_INT, WAITER, 0, MPI_COMM_WORLD);
	else
		MPI_Recv(&word, 1, MPI_INT, LATE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	done++;
}

static DISTINCT void large_send(void)
{
	if (rank == LATE)
		MPI_Recv(buffer, LARGE, MPI_CHAR, WAITER, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	else
		MPI_Send(buffer, LARGE, MPI_CHAR, LATE, 0, MPI_COMM_WORLD);
	done++;
}

static DISTINCT void non_blocking(void)
{
	MPI_Request requests[2];
	MPI_Status statuses[2];

	MPI_Isend(&word, 1, MPI_INT, rank == LATE, 0, pair, &requests[0]);
	MPI_Irecv(&sum, 1, MPI_INT, rank == LATE, 0, pair, &requests[1]);
	MPI_Waitall(2, requests, statuses);
}

static DISTINCT void persistent(void)
{
	static MPI_Request request = MPI_REQUEST_NULL;

	if (request == MPI_REQUEST_NULL && rank == LATE)
		MPI_Send_init(&word, 1, MPI_INT, WAITER, 0, MPI_COMM_WORLD, &request);
	else if (request == MPI_REQUEST_NULL)
		MPI_Recv_init(&word, 1, MPI_INT, LATE, 0, MPI_COMM_WORLD, &request);
	MPI_Start(&request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	done++;
}

/* Among many requests, so that the loop itself takes next to none of the time. */
static DISTINCT void polling(void)
{
	MPI_Request requests[POLLED];
	int has_come = 0, which;

	if (rank == LATE) {
		MPI_Send(&word, 1, MPI_INT, WAITER, 0, MPI_COMM_WORLD);
	} else {
		for (int i = 0; i < POLLED; i++)
			requests[i] = MPI_REQUEST_NULL;
		MPI_Irecv(&word, 1, MPI_INT, LATE, 0, MPI_COMM_WORLD, requests);
		while (!has_come)
			MPI_Testany(POLLED, requests, &which, &has_come, MPI_STATUS_IGNORE);
	}
	done++;
}

static DISTINCT void probing(void)
{
	if (rank == LATE) {
		MPI_Send(&word, 1, MPI_INT, WAITER, 0, MPI_COMM_WORLD);
	} else {
		MPI_Probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		MPI_Recv(&word, 1, MPI_INT, LATE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	done++;
}

static DISTINCT void barrier(void)
{
	MPI_Barrier(pair);
	done++;
}

static DISTINCT void allreduce(void)
{
	MPI_Allreduce(&word, &sum, 1, MPI_INT, MPI_SUM, pair);
	done++;
}

static DISTINCT void broadcast(void)
{
	MPI_Bcast(&word, 1, MPI_INT, 0, pair);
	done++;
}

static DISTINCT void reduce(void)
{
	MPI_Reduce(&word, &sum, 1, MPI_INT, MPI_SUM, 1, pair);
	done++;
}

static DISTINCT void dawdle(double seconds)
{
	double until = read_clock(CLOCK_MONOTONIC) + seconds;

	while (read_clock(CLOCK_MONOTONIC) < until)
		for (volatile int i = 0; i < 1000; i++)
			;
}

struct call {
	double before, after, off_cpu;
};

static struct call time_call(void (*communicate)(void))
{
	struct call call = { read_clock(CLOCK_MONOTONIC) };
	const double cpu_before = cpu_seconds();

	communicate();

	const double on_cpu = cpu_seconds() - cpu_before;

	call.after = read_clock(CLOCK_MONOTONIC);
	call.off_cpu = call.after - call.before - on_cpu;
	return call;
}

static double positive(double value)
{
	return value > 0 ? value : 0;
}

/* A first call may do much before it enters MPI. So round 0 has no delay, and no least wait. */
static void run_case(const char *name, void (*communicate)(void), int rounds, double delay)
{
	struct call *own = calloc(2 * (size_t)rounds, sizeof(*own)), *late = own + rounds;
	double least = 0, most = 0, spent = 0;

	for (int i = 0; i < rounds; i++) {
		if (rank == LATE && i)
			dawdle(delay);
		own[i] = late[i] = time_call(communicate);
	}
	MPI_Bcast(late, 3 * rounds, MPI_DOUBLE, 0, pair);
	for (int i = 0; i < rounds; i++) {
		if (i)
			least += positive(late[i].before - own[i].before - own[i].off_cpu);
		most += positive(late[i].after - own[i].before);
		spent += own[i].after - own[i].before;
	}
	if (rank == WAITER)
		printf("%s %.6f %.6f %.6f\n", name, least, most, spent);
	free(own);
	MPI_Barrier(pair);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*communicate)(void);
	} cases[] = {
		{ "blocking", blocking },	  { "large_send", large_send },
		{ "non_blocking", non_blocking }, { "persistent", persistent },
		{ "polling", polling },		  { "probing", probing },
		{ "barrier", barrier },		  { "allreduce", allreduce },
		{ "broadcast", broadcast },	  { "reduce", reduce },
	};

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &pair);
	for (size_t i = 0; rank && i < sizeof(cases) / sizeof(*cases); i++)
		if (argc < 4 || !strcmp(argv[3], cases[i].name))
			run_case(cases[i].name, cases[i].communicate, atoi(argv[1]) + 1,
				 atof(argv[2]) / 1e6);
	MPI_Finalize();
	return 0;
}
