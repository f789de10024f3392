/*
 * clock_rounds messages|barriers|groups ROUNDS: after each round of traffic, every rank makes a
 * call that involves no other, and prints the wall clock's readings before and after it.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static long long wall_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void pass_up_and_down(int rank, int size)
{
	int token = 0;

	if (rank > 0)
		MPI_Recv(&token, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	if (rank < size - 1) {
		MPI_Send(&token, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
		MPI_Recv(&token, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	if (rank > 0)
		MPI_Send(&token, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD);
}

/* Rank 0 against the rest. */
static MPI_Comm two_groups(int rank)
{
	MPI_Comm group, both;

	MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &group);
	MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, !rank, 0, &both);
	return both;
}

int main(int argc, char **argv)
{
	static char line[BUFSIZ];
	int rank, size;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	/* MPICH leaves stdout unbuffered, and the lines of ranks must not mix. */
	setvbuf(stdout, line, _IOLBF, sizeof(line));

	MPI_Comm comm = strcmp(argv[1], "groups") ? MPI_COMM_WORLD : two_groups(rank);

	for (long round = 0; round < strtol(argv[2], NULL, 10); round++) {
		if (!strcmp(argv[1], "messages"))
			pass_up_and_down(rank, size);
		else
			MPI_Barrier(comm);

		long long before = wall_ns();

		MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_SELF);
		printf("mark %d %ld %lld %lld\n", rank, round, before, wall_ns());
	}
	MPI_Finalize();
	return 0;
}
