/* Another tool, which prints the levels that reach it. */
#include <mpi.h>
#include <stdio.h>

int MPI_Pcontrol(const int level, ...)
{
	printf("level %d\n", level);
	return PMPI_Pcontrol(level);
}
