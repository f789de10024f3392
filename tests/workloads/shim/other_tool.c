/* Another preloaded tool: it counts sends, and asks MPI something of its own. */
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
	int size;

	PMPI_Type_size(type, &size);
	sends++;
	return PMPI_Send(buffer, count, type, to, tag, comm);
}

int MPI_Finalize(void)
{
	printf("tool saw %d sends\n", sends);
	return PMPI_Finalize();
}
