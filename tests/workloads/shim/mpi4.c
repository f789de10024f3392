/* Two ranks: what MPI 4 added. With an argument, a session takes the place of MPI_Init. */
#include <mpi.h>

#if MPI_VERSION >= 4
static int out[64], in[64];

static void run_twice(MPI_Request *request, int partitions)
{
	for (int i = 0; i < 2; i++) {
		MPI_Start(request);
		if (partitions)
			MPI_Pready_range(0, partitions - 1, *request);
		MPI_Wait(request, MPI_STATUS_IGNORE);
	}
	MPI_Request_free(request);
}

static void communicate(MPI_Comm comm)
{
	const MPI_Count counts[] = { 2, 3 };
	const MPI_Aint places[] = { 0, 8 };
	MPI_Request request;
	int me;

	MPI_Comm_rank(comm, &me);
	if (me == 0)
		MPI_Send_c(out, 3, MPI_INT, 1, 1, comm);
	else
		MPI_Recv_c(in, 64, MPI_INT, 0, 1, comm, MPI_STATUS_IGNORE);
	MPI_Allgatherv_c(out, counts[me], MPI_INT, in, counts, places, MPI_INT, comm);
	MPI_Isendrecv(out, 4 + me, MPI_INT, 1 - me, 2, in, 5 - me, MPI_INT, 1 - me, 2, comm,
		      &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Isendrecv_replace(in, 6, MPI_INT, 1 - me, 3, 1 - me, 3, comm, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Allreduce_init(out, in, 7, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &request);
	run_twice(&request, 0);
	if (me == 0)
		MPI_Psend_init(out, 4, 2, MPI_INT, 1, 4, comm, MPI_INFO_NULL, &request);
	else
		MPI_Precv_init(in, 4, 2, MPI_INT, 0, 4, comm, MPI_INFO_NULL, &request);
	run_twice(&request, me == 0 ? 4 : 0);
}

static void in_session(void)
{
	MPI_Session session;
	MPI_Group group;
	MPI_Comm comm;

	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
	MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
	MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
	communicate(comm);
	MPI_Comm_free(&comm);
	MPI_Group_free(&group);
	MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		in_session();
		return 0;
	}
	MPI_Init(&argc, &argv);
	communicate(MPI_COMM_WORLD);
	return MPI_Finalize();
}
#endif
