/* One rank spawns two, and sends the first of them 4 bytes, which it passes on to the second. */
#include <mpi.h>

int main(int argc, char **argv)
{
	MPI_Comm other;
	int me, value = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &me);
	MPI_Comm_get_parent(&other);
	if (other == MPI_COMM_NULL) {
		MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
			       MPI_ERRCODES_IGNORE);
		MPI_Send(&value, 1, MPI_INT, 0, 0, other);
	} else {
		MPI_Recv(&value, 1, MPI_INT, 0, 0, me ? MPI_COMM_WORLD : other, MPI_STATUS_IGNORE);
		if (me == 0)
			MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
	}
	MPI_Comm_disconnect(&other);
	return MPI_Finalize();
}
