/*
 * A job to be ended from inside or outside. Rank 0 works in ticks of 1,000 barriers on its own, and
 * after each appends the time to the file "ticks". Rank 1, if there is one, gets 20 messages of 8
 * bytes and then waits in MPI_Recv. argv[1] says what rank 0 does after its first ticks:
 *   abort, crash, kill  it ends in that way
 *   hang                it waits in MPI_Barrier for ever
 *   run                 it ticks on until the file "finish" exists, makes a million more calls, and
 *                       the job ends in good order
 * It creates the file "ready" first.
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "own_clock.h"

enum {
	MESSAGES = 20,
	FIRST_TICKS = 20,
	CALLS_PER_TICK = 1000,
	LAST_CALLS = 1000000
};

static void call(int times)
{
	while (times--)
		MPI_Barrier(MPI_COMM_SELF);
}

static void tick(FILE *ticks)
{
	call(CALLS_PER_TICK);
	fprintf(ticks, "%.6f\n", read_clock(CLOCK_MONOTONIC));
	fflush(ticks);
	usleep(10000);
}

DISTINCT static void last_work(void)
{
	compute_for(0.1);
}

static void lead(const char *ending, int ranks)
{
	FILE *ticks = fopen("ticks", "w");
	double message = 0;

	for (int i = 0; ranks > 1 && i < MESSAGES; i++)
		MPI_Ssend(&message, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
	for (int i = 0; i < FIRST_TICKS; i++)
		tick(ticks);
	last_work();
	fclose(fopen("ready", "w"));
	if (!strcmp(ending, "abort"))
		MPI_Abort(MPI_COMM_WORLD, 42);
	if (!strcmp(ending, "crash"))
		raise(SIGSEGV);
	if (!strcmp(ending, "kill"))
		raise(SIGKILL);
	if (!strcmp(ending, "hang"))
		MPI_Barrier(MPI_COMM_WORLD);
	while (access("finish", F_OK))
		tick(ticks);
	fclose(ticks);
	call(LAST_CALLS);
	if (ranks > 1)
		MPI_Ssend(&message, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
	double message;
	int rank, ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	if (rank == 0)
		lead(argv[1], ranks);
	for (int i = 0; rank == 1 && i <= MESSAGES; i++)
		MPI_Recv(&message, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Finalize();
	if (rank == 0)
		puts("finished");
	return 0;
}
