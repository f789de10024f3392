/* One rank sends itself 4 GiB and 64 KiB; then three times 8 bytes, twice into too little room. */
#include <mpi.h>

#define SELF MPI_COMM_SELF

static char out[65536], in[65536];

int main(int argc, char **argv)
{
	MPI_Datatype repeated;
	MPI_Request sends[3], receives[2];
	int unnoticed = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);

	/* A stride of 0 goes over the same memory again and again. */
	MPI_Type_create_hvector(65537, sizeof(out), 0, MPI_BYTE, &repeated);
	MPI_Type_commit(&repeated);
	MPI_Sendrecv(out, 1, repeated, 0, 0, in, 1, repeated, 0, 0, SELF, MPI_STATUS_IGNORE);

	for (int i = 0; i < 3; i++)
		MPI_Isend(out, 8, MPI_BYTE, 0, 1, SELF, &sends[i]);
	unnoticed += MPI_Recv(in, 4, MPI_BYTE, 0, 1, SELF, MPI_STATUS_IGNORE) == MPI_SUCCESS;
	MPI_Irecv(in, 4, MPI_BYTE, 0, 1, SELF, &receives[0]);
	MPI_Irecv(in + 8, 8, MPI_BYTE, 0, 1, SELF, &receives[1]);
	unnoticed += MPI_Waitall(2, receives, MPI_STATUSES_IGNORE) == MPI_SUCCESS;
	MPI_Wait(&receives[1], MPI_STATUS_IGNORE);
	MPI_Waitall(3, sends, MPI_STATUSES_IGNORE);
	MPI_Type_free(&repeated);
	MPI_Finalize();
	return unnoticed;
}
