/*
 * Times one kind of MPI call in many short batches. Every other batch calls the library directly,
 * past any profiler's wrappers, so that both meet the machine in the same state. Prints what the
 * wrappers add to the best batch, the mean of a wrapped call, and its ratio to that of a direct
 * one.
 *
 *   poll        an MPI_Test that fails
 *   testany     an MPI_Testany that fails
 *   probe       an MPI_Iprobe that fails
 *   blocking    MPI_Send and MPI_Recv of 8 bytes, from the rank to itself
 *   request     MPI_Irecv, MPI_Isend and an MPI_Wait for each, likewise
 *   wildcard    the same, with any source and any tag
 *   persistent  the same, with MPI_Start
 *   collective  MPI_Allreduce of 8 bytes, by the rank alone
 *   pingpong    8 bytes one way between ranks 0 and 1: one send and one receive
 *
 * A second argument gives the number of batches, and a third asks for MPI_THREAD_MULTIPLE.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 200
#define DEFAULT_BATCHES 5000
#define TAG 7

static int rank;
static double sent, received[ROUNDS];

/* clang-format off */
#define FUNCTIONS(X) X(Allreduce) X(Iprobe) X(Irecv) X(Isend) X(Recv) X(Recv_init) \
	X(Request_free) X(Send) X(Send_init) X(Start) X(Test) X(Testany) X(Wait) X(Waitall)
/* clang-format on */
#define AS_MEMBER(name) __typeof__(MPI_##name) *(name);
#define AS_LINKED(name) MPI_##name,
#define AS_FOUND(name) dlsym(library, "PMPI_" #name),

static struct functions {
	FUNCTIONS(AS_MEMBER)
} mpi;

/* Each of these runs a batch, and returns the seconds of the calls that it is about. */

static double fail_to_poll(void)
{
	MPI_Request request;
	int done;

	mpi.Irecv(received, 1, MPI_DOUBLE, rank, TAG, MPI_COMM_WORLD, &request);
	double start = MPI_Wtime();

	for (int i = 0; i < ROUNDS; i++)
		mpi.Test(&request, &done, MPI_STATUS_IGNORE);
	double seconds = MPI_Wtime() - start;

	mpi.Send(&sent, 1, MPI_DOUBLE, rank, TAG, MPI_COMM_WORLD);
	mpi.Wait(&request, MPI_STATUS_IGNORE);
	return seconds;
}

static double fail_to_test_any(void)
{
	MPI_Request request;
	int index, done;

	mpi.Irecv(received, 1, MPI_DOUBLE, rank, TAG, MPI_COMM_WORLD, &request);
	double start = MPI_Wtime();

	for (int i = 0; i < ROUNDS; i++)
		mpi.Testany(1, &request, &index, &done, MPI_STATUS_IGNORE);
	double seconds = MPI_Wtime() - start;

	mpi.Send(&sent, 1, MPI_DOUBLE, rank, TAG, MPI_COMM_WORLD);
	mpi.Wait(&request, MPI_STATUS_IGNORE);
	return seconds;
}

static double fail_to_probe(void)
{
	double start = MPI_Wtime();
	int found;

	for (int i = 0; i < ROUNDS; i++)
		mpi.Iprobe(rank, TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
	return MPI_Wtime() - start;
}

/* A library need not buffer a message to oneself, so the other end is started beforehand. */
static double block(void)
{
	static MPI_Request requests[ROUNDS];
	static MPI_Status statuses[ROUNDS];

	for (int i = 0; i < ROUNDS; i++)
		mpi.Irecv(&received[i], 1, MPI_DOUBLE, rank, TAG, MPI_COMM_WORLD, &requests[i]);
	double start = MPI_Wtime();

	for (int i = 0; i < ROUNDS; i++)
		mpi.Send(&sent, 1, MPI_DOUBLE, rank, TAG, MPI_COMM_WORLD);
	double seconds = MPI_Wtime() - start;

	mpi.Waitall(ROUNDS, requests, statuses);
	for (int i = 0; i < ROUNDS; i++)
		mpi.Isend(&sent, 1, MPI_DOUBLE, rank, TAG, MPI_COMM_WORLD, &requests[i]);
	start = MPI_Wtime();
	for (int i = 0; i < ROUNDS; i++)
		mpi.Recv(received, 1, MPI_DOUBLE, rank, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	seconds += MPI_Wtime() - start;
	mpi.Waitall(ROUNDS, requests, statuses);
	return seconds;
}

static double exchange(int source, int tag)
{
	double start = MPI_Wtime();

	for (int i = 0; i < ROUNDS; i++) {
		MPI_Request receive, send;

		mpi.Irecv(received, 1, MPI_DOUBLE, source, tag, MPI_COMM_WORLD, &receive);
		mpi.Isend(&sent, 1, MPI_DOUBLE, rank, TAG, MPI_COMM_WORLD, &send);
		mpi.Wait(&receive, MPI_STATUS_IGNORE);
		mpi.Wait(&send, MPI_STATUS_IGNORE);
	}
	return MPI_Wtime() - start;
}

static double use_requests(void)
{
	return exchange(rank, TAG);
}

static double use_wildcards(void)
{
	return exchange(MPI_ANY_SOURCE, MPI_ANY_TAG);
}

static double restart_requests(void)
{
	MPI_Request receive, send;

	mpi.Recv_init(received, 1, MPI_DOUBLE, rank, TAG, MPI_COMM_WORLD, &receive);
	mpi.Send_init(&sent, 1, MPI_DOUBLE, rank, TAG, MPI_COMM_WORLD, &send);
	double start = MPI_Wtime();

	for (int i = 0; i < ROUNDS; i++) {
		mpi.Start(&receive);
		mpi.Start(&send);
		mpi.Wait(&receive, MPI_STATUS_IGNORE);
		mpi.Wait(&send, MPI_STATUS_IGNORE);
	}
	double seconds = MPI_Wtime() - start;

	mpi.Request_free(&receive);
	mpi.Request_free(&send);
	return seconds;
}

static double reduce(void)
{
	double start = MPI_Wtime();

	for (int i = 0; i < ROUNDS; i++)
		mpi.Allreduce(&sent, received, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
	return MPI_Wtime() - start;
}

static double play_ping_pong(void)
{
	double start = MPI_Wtime();

	for (int i = 0; i < ROUNDS && rank < 2; i++) {
		if (rank == 0)
			mpi.Send(&sent, 1, MPI_DOUBLE, 1, TAG, MPI_COMM_WORLD);
		mpi.Recv(received, 1, MPI_DOUBLE, !rank, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		if (rank == 1)
			mpi.Send(&sent, 1, MPI_DOUBLE, 0, TAG, MPI_COMM_WORLD);
	}
	return MPI_Wtime() - start;
}

static const struct pattern {
	const char *name;
	double (*run_batch)(void);
	int calls_per_round, ranks;
} patterns[] = {
	{ "poll", fail_to_poll, 1, 1 },		  { "testany", fail_to_test_any, 1, 1 },
	{ "probe", fail_to_probe, 1, 1 },	  { "blocking", block, 2, 1 },
	{ "request", use_requests, 4, 1 },	  { "wildcard", use_wildcards, 4, 1 },
	{ "persistent", restart_requests, 4, 1 }, { "collective", reduce, 1, 1 },
	{ "pingpong", play_ping_pong, 2, 2 },	  { NULL },
};

struct timing {
	double best, all;
};

static void time_batch(const struct pattern *pattern, const struct functions *functions,
		       struct timing *timing)
{
	mpi = *functions;

	double ns = pattern->run_batch() * 1e9 / (ROUNDS * pattern->calls_per_round);

	timing->all += ns;
	if (!timing->best || ns < timing->best)
		timing->best = ns;
}

/* No profiler wraps PMPI_Wtick, so it leads to the library itself. */
static void *open_library(void)
{
	Dl_info found;

	if (!dladdr(dlsym(RTLD_DEFAULT, "PMPI_Wtick"), &found))
		abort();
	return dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

static void time_batches(const struct pattern *pattern, long batches)
{
	void *library = open_library();
	const struct functions linked = { FUNCTIONS(AS_LINKED) }, own = { FUNCTIONS(AS_FOUND) };
	struct timing wrapped = { 0 }, direct = { 0 };

	for (long i = 0; i < batches; i++) {
		time_batch(pattern, &linked, &wrapped);
		time_batch(pattern, &own, &direct);
	}
	if (rank == 0)
		printf("added_ns %.2f mean_ns %.2f ratio %.4f\n", wrapped.best - direct.best,
		       wrapped.all / batches, wrapped.all / direct.all);
}

int main(int argc, char **argv)
{
	const struct pattern *pattern = patterns;
	long batches = argc > 2 ? strtol(argv[2], NULL, 10) : DEFAULT_BATCHES;
	int size, level;

	while (pattern->name && (argc < 2 || strcmp(pattern->name, argv[1]) != 0))
		pattern++;
	MPI_Init_thread(NULL, NULL, argc > 3 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	if (!pattern->name || size < pattern->ranks) {
		fputs("usage: call_costs PATTERN [BATCHES [multiple]]; "
		      "pingpong needs 2 ranks\n",
		      stderr);
		MPI_Finalize();
		return 2;
	}
	time_batches(pattern, batches);
	MPI_Finalize();
	return 0;
}
