/*
 * pcontrol ROUNDS: in each, a rank sends itself 100 messages with recording off, and 10 with it on;
 * from the same sites and with the same tag. At the end it sends one more, of 64 bytes, with it on.
 * With a second argument, a round has one message of each sort, and a wait precedes the last.
 */
#include <mpi.h>
#include <stdlib.h>

__attribute__((noinline)) static void send_some(int messages, int bytes)
{
	char out[64] = "", in[64];
	MPI_Request request;

	for (int i = 0; i < messages; i++) {
		MPI_Irecv(in, bytes, MPI_BYTE, 0, 7, MPI_COMM_WORLD, &request);
		MPI_Send(out, bytes, MPI_BYTE, 0, 7, MPI_COMM_WORLD);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
}

int main(int argc, char **argv)
{
	long rounds = strtol(argv[1], NULL, 10);
	int few = argc > 2;

	MPI_Init(&argc, &argv);
	for (long round = 0; round < rounds; round++) {
		MPI_Pcontrol(0);
		send_some(few ? 1 : 100, 32);
		MPI_Pcontrol(1 + (int)(round % 2));
		send_some(few ? 1 : 10, 8);
	}
	/* Long enough for the agent to see that recording is on to stay. */
	for (double start = MPI_Wtime(); few && MPI_Wtime() < start + 1.5;)
		;
	send_some(1, 64);
	MPI_Finalize();
	return 0;
}
