/*
 * Carries out the plan in argv[1], a message a line:
 *     source destination tag bytes communicator send_style receive_style
 * Ranks are those of the world. Each rank takes its steps in the plan's order, so none can block
 * for ever, and completes its requests in a shuffled order.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_BYTES 100000
#define MOST_PENDING 24

enum style {
	BLOCKING,
	IMMEDIATE,
	PERSISTENT,
	OTHER /* A synchronous send, or a matched probe. */
};

struct message {
	long source, destination, tag, bytes, comm, send_style, receive_style;
};

static MPI_Comm comms[3]; /* The world, a copy, and the world in reverse. */
static int me, size, pending;
static MPI_Request requests[MOST_PENDING];
static char out[MOST_BYTES], in[MOST_PENDING][MOST_BYTES];

static int rank_in(long comm, long rank)
{
	return (int)(comm == 2 ? size - 1 - rank : rank);
}

static void send_message(const struct message *m)
{
	int to = rank_in(m->comm, m->destination), bytes = (int)m->bytes, tag = (int)m->tag;
	MPI_Comm comm = comms[m->comm];

	if (m->send_style == BLOCKING) {
		MPI_Send(out, bytes, MPI_BYTE, to, tag, comm);
	} else if (m->send_style == IMMEDIATE) {
		MPI_Isend(out, bytes, MPI_BYTE, to, tag, comm, &requests[pending++]);
	} else if (m->send_style == PERSISTENT) {
		MPI_Send_init(out, bytes, MPI_BYTE, to, tag, comm, &requests[pending]);
		MPI_Start(&requests[pending++]);
	} else {
		MPI_Issend(out, bytes, MPI_BYTE, to, tag, comm, &requests[pending++]);
	}
}

static void receive_message(const struct message *m)
{
	int from = rank_in(m->comm, m->source), tag = m->bytes % 2 ? MPI_ANY_TAG : (int)m->tag;
	MPI_Comm comm = comms[m->comm];
	char *room = in[pending];
	MPI_Message matched;

	if (m->receive_style == BLOCKING) {
		MPI_Recv(room, MOST_BYTES, MPI_BYTE, from, tag, comm, MPI_STATUS_IGNORE);
	} else if (m->receive_style == IMMEDIATE) {
		MPI_Irecv(room, MOST_BYTES, MPI_BYTE, from, tag, comm, &requests[pending++]);
	} else if (m->receive_style == PERSISTENT) {
		MPI_Recv_init(room, MOST_BYTES, MPI_BYTE, from, tag, comm, &requests[pending]);
		MPI_Start(&requests[pending++]);
	} else {
		MPI_Mprobe(from, tag, comm, &matched, MPI_STATUS_IGNORE);
		MPI_Imrecv(room, MOST_BYTES, MPI_BYTE, &matched, &requests[pending++]);
	}
}

static void complete_pending(void)
{
	while (pending) {
		int i = (int)(random() % pending);

		MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
		if (requests[i] != MPI_REQUEST_NULL)
			MPI_Request_free(&requests[i]);
		requests[i] = requests[--pending];
	}
}

static int read_message(FILE *plan, struct message *m)
{
	long *fields[] = { &m->source, &m->destination, &m->tag,	  &m->bytes,
			   &m->comm,   &m->send_style,	&m->receive_style };
	char line[128], *next = fgets(line, sizeof(line), plan);

	for (size_t i = 0; next && i < sizeof(fields) / sizeof(*fields); i++)
		*fields[i] = strtol(next, &next, 10);
	return next != NULL;
}

int main(int argc, char **argv)
{
	FILE *plan = fopen(argv[1], "r");
	struct message m;

	if (!plan)
		return 1;
	MPI_Init(&argc, &argv);
	comms[0] = MPI_COMM_WORLD;
	MPI_Comm_rank(comms[0], &me);
	MPI_Comm_size(comms[0], &size);
	MPI_Comm_dup(comms[0], &comms[1]);
	MPI_Comm_split(comms[0], 0, -me, &comms[2]);
	while (read_message(plan, &m)) {
		if (m.source == me)
			send_message(&m);
		if (m.destination == me)
			receive_message(&m);
		if (pending == MOST_PENDING)
			complete_pending();
	}
	complete_pending();
	fclose(plan);
	return MPI_Finalize();
}
