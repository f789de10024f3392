/*
 * Rank 0 sends rank 1 16 MiB, and each touches 64 MiB and writes 1 MiB. At its end a rank prints
 * the kernel's counts of its faults and its peak resident size.
 */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB (1 << 20)

static char data[64 * MIB];

int main(int argc, char **argv)
{
	struct rusage usage;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	memset(data, 1, sizeof(data));
	for (int i = 0; i < 16; i++) {
		if (rank == 0)
			MPI_Send(data, MIB, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
		else
			MPI_Recv(data, MIB, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	if (write(open("/dev/null", O_WRONLY), data, MIB) != MIB)
		return 1;
	MPI_Finalize();
	getrusage(RUSAGE_SELF, &usage);
	printf("%d %ld %ld\n", rank, usage.ru_minflt, usage.ru_maxrss * 1024);
	return 0;
}
