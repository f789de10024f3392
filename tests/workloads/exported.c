/*
 * Ten rounds of work, each with a blocking and a non-blocking message round a ring, and three
 * collectives. A test renames the function that works.
 */
#include <mpi.h>
#include <time.h>

static __attribute__((noinline)) void a_name_that_is_long_enough_to_make_room_for_another(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 100; clock() < end;)
		for (volatile int i = 0; i < 100000; i++) {
		}
}

int main(void)
{
	char out[100] = { 0 }, in[100];
	int rank, size;
	MPI_Comm half;
	MPI_Request requests[3];

	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);

	const int next = (rank + 1) % size, previous = (rank + size - 1) % size;

	for (int round = 0; round < 10; round++) {
		a_name_that_is_long_enough_to_make_room_for_another();
		MPI_Sendrecv(out, round, MPI_CHAR, next, 1, in, 100, MPI_CHAR, previous, 1,
			     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		MPI_Irecv(in, 100, MPI_CHAR, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, &requests[0]);
		MPI_Isend(out, 50 + round, MPI_CHAR, next, 2, MPI_COMM_WORLD, &requests[1]);
		MPI_Ibarrier(MPI_COMM_WORLD, &requests[2]);
		MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
		MPI_Bcast(in, 8, MPI_CHAR, 0, half);
		MPI_Allreduce(out, in, 4, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
	}
	return MPI_Finalize();
}
