/* Locks all its memory, and prints its peak resident size in KiB. Prints nothing if it may not. */
#include <mpi.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

int main(int argc, char **argv)
{
	struct rusage usage;

	MPI_Init(&argc, &argv);
	if (!mlockall(MCL_CURRENT) && !getrusage(RUSAGE_SELF, &usage))
		printf("%ld\n", usage.ru_maxrss);
	MPI_Finalize();
	return 0;
}
