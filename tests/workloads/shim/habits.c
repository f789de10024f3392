/*
 * One site sends to rank 1 of a communicator, which is by turns rank 1 and rank 0 of the world and
 * may get the same handle each time. Each communicator carries 10 messages of each of 1, 2 and 16
 * ints, and then as many of doubles.
 */
#include <mpi.h>
#include <stddef.h>

#define COMMS 4
#define MESSAGES 60
#define LONGEST 16

static void exchange(MPI_Comm comm, int world_rank, int sender)
{
	static const int counts[] = { 1, 2, LONGEST };
	static double data[LONGEST];
	int rank;

	MPI_Comm_rank(comm, &rank);
	for (int i = 0; i < MESSAGES; i++) {
		MPI_Datatype type = i < MESSAGES / 2 ? MPI_INT : MPI_DOUBLE;

		if (world_rank == 0)
			MPI_Bsend(data, counts[i / 2 % 3], type, 1, i % 5, comm);
		if (rank == 1)
			MPI_Recv(data, LONGEST, type, sender, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
	}
}

int main(void)
{
	static char buffer[1 << 20];
	int rank;

	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Buffer_attach(buffer, sizeof(buffer));
	for (int i = 0; i < COMMS; i++) {
		MPI_Comm comm;

		MPI_Comm_split(MPI_COMM_WORLD, 0, i % 2 ? -rank : rank, &comm);
		exchange(comm, rank, i % 2);
		MPI_Comm_free(&comm);
	}
	MPI_Finalize();
	return 0;
}
