/* Two ranks: every way to send, receive and complete. test_mpi_bytes.py has the answers. */
#include <mpi.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define MANY 40

static char out[4096], in[4096], attached[4096];
static int me;

static void send_in_each_mode(void)
{
	MPI_Request requests[4];

	MPI_Buffer_attach(attached, sizeof(attached));
	MPI_Barrier(WORLD);
	MPI_Bsend(out, 1, MPI_INT, 1, 0, WORLD);
	MPI_Ssend(out, 2, MPI_INT, 1, 1, WORLD);
	MPI_Rsend(out, 3, MPI_INT, 1, 2, WORLD);
	MPI_Ibsend(out, 4, MPI_INT, 1, 3, WORLD, &requests[0]);
	MPI_Issend(out, 5, MPI_INT, 1, 4, WORLD, &requests[1]);
	MPI_Irsend(out, 6, MPI_INT, 1, 5, WORLD, &requests[2]);
	MPI_Ssend_init(out, 7, MPI_INT, 1, 6, WORLD, &requests[3]);
	MPI_Start(&requests[3]);
	MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
	MPI_Request_free(&requests[3]);
	for (int i = 7; i < MANY; i++)
		MPI_Send(out, 1, MPI_SHORT, 1, i, WORLD);
}

static void complete_in_each_way(void)
{
	MPI_Request requests[MANY];
	int index, flag = 0, done = 0, indices[MANY];

	for (int i = 0; i < MANY; i++)
		MPI_Irecv(in + 100 * i, 100, MPI_BYTE, MPI_ANY_SOURCE, i, WORLD, &requests[i]);
	MPI_Barrier(WORLD);
	MPI_Waitany(MANY, requests, &index, MPI_STATUS_IGNORE);
	while (!flag)
		MPI_Testany(MANY, requests, &index, &flag, MPI_STATUS_IGNORE);
	MPI_Waitsome(5, requests, &done, indices, MPI_STATUSES_IGNORE);
	for (done = 0; done != MPI_UNDEFINED;)
		MPI_Testsome(8, requests, &done, indices, MPI_STATUSES_IGNORE);
	for (flag = 0; !flag;)
		MPI_Test(&requests[9], &flag, MPI_STATUS_IGNORE);
	for (flag = 0; !flag;)
		MPI_Testall(MANY, requests, &flag, MPI_STATUSES_IGNORE);
}

/* Rank 0 here is rank 1 of the world. The communicator is gone before the receive completes. */
static void use_reversed_ranks(void)
{
	MPI_Comm reversed;
	MPI_Request request;

	MPI_Comm_split(WORLD, 0, -me, &reversed);
	MPI_Sendrecv_replace(in, 10, MPI_DOUBLE, me, 0, MPI_ANY_SOURCE, 0, reversed,
			     MPI_STATUS_IGNORE);
	if (me == 1) {
		MPI_Isend(out, 11, MPI_BYTE, 1, 50, reversed, &request);
	} else {
		MPI_Irecv(in, 100, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &request);
	}
	MPI_Comm_free(&reversed);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void cross_between_groups(void)
{
	MPI_Comm inter;
	MPI_Message message;
	int flag = 0;

	MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 1 - me, 99, &inter);
	if (me == 1) {
		MPI_Send(out, 13, MPI_BYTE, 0, 51, inter);
	} else {
		MPI_Probe(0, 51, inter, MPI_STATUS_IGNORE);
		while (!flag)
			MPI_Improbe(0, 51, inter, &flag, &message, MPI_STATUS_IGNORE);
		MPI_Mrecv(in, 100, MPI_BYTE, &message, MPI_STATUS_IGNORE);
	}
	MPI_Comm_free(&inter);
}

/* The type reads the same memory again and again, so 3 GiB need none; nobody receives them. */
static void size_past_2_gib(void)
{
	MPI_Datatype repeated;
	MPI_Request request;

	MPI_Type_create_hvector(3 << 18, sizeof(out), 0, MPI_BYTE, &repeated);
	MPI_Type_commit(&repeated);
	MPI_Bcast(out, 1, repeated, 0, MPI_COMM_SELF);
	MPI_Ibcast(out, 2, repeated, 0, MPI_COMM_SELF, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Type_free(&repeated);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &me);
	if (me == 0)
		send_in_each_mode();
	else
		complete_in_each_way();
	use_reversed_ranks();
	cross_between_groups();
	size_past_2_gib();
	MPI_Finalize();
	return 0;
}
