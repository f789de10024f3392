/* Waits in the way that argv[1] names. The healthy ways end once folder argv[2] has a file "end".
 */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "gate.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define LARGE (4 << 20)

static int rank, size, other;
static const char *folder;
static char out[LARGE], in[LARGE];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void give(int to, int tag)
{
	MPI_Send(out, 1, MPI_CHAR, to, tag, WORLD);
}

static void take(int from, int tag)
{
	MPI_Recv(in, 1, MPI_CHAR, from, tag, WORLD, IGNORE);
}

static void cycle(void)
{
	if (rank == 0)
		MPI_Recv(in, 1, MPI_CHAR, 1, 0, WORLD, IGNORE); /* FIRST */
	else
		MPI_Ssend(out, 1, MPI_CHAR, 0, 1, WORLD); /* SECOND */
}

/* The last round takes the shim's quickest way, if nothing is traced. */
static void habit(void)
{
	for (int round = 0; round < 100; round++) {
		give(other, 0);
		take(other, round == 99);
	}
}

static void sends(void)
{
	MPI_Send(out, LARGE, MPI_CHAR, (rank + 1) % size, 0, WORLD);
}

static void sendrecv(void)
{
	MPI_Sendrecv(out, 1, MPI_CHAR, other, 1, in, 1, MPI_CHAR, other, 2, WORLD, IGNORE);
}

static void probe(void)
{
	MPI_Probe(other, MPI_ANY_TAG, WORLD, IGNORE);
}

static void any_source(void)
{
	take(MPI_ANY_SOURCE, 0);
}

static void requests(void)
{
	MPI_Request pending[3] = { MPI_REQUEST_NULL };
	int index;

	MPI_Irecv(in, 1, MPI_CHAR, other, 1, WORLD, &pending[1]);
	MPI_Irecv(in + 1, 1, MPI_CHAR, other, 2, WORLD, &pending[2]);
	if (rank == 0) {
		MPI_Waitall(3, pending, MPI_STATUSES_IGNORE);
	} else {
		give(other, 1);
		MPI_Waitany(3, pending, &index, IGNORE);
	}
}

static void ibarrier(void)
{
	MPI_Request request;

	if (rank == 0)
		MPI_Ibarrier(WORLD, &request);
	else
		MPI_Irecv(in, 1, MPI_CHAR, 0, 0, WORLD, &request);
	MPI_Wait(&request, IGNORE);
}

static void other_comm(void)
{
	MPI_Comm twin;

	MPI_Comm_dup(WORLD, &twin);
	if (rank == 0)
		MPI_Send(out, 1, MPI_CHAR, 1, 0, twin);
	else
		take(0, 0);
}

static void other_collective(void)
{
	if (rank == 0)
		MPI_Bcast(out, 1, MPI_CHAR, 0, WORLD);
	else
		MPI_Barrier(WORLD);
}

static void part(void)
{
	MPI_Comm half;

	MPI_Comm_split(WORLD, rank % 2, 0, &half);
	if (rank != 2)
		MPI_Barrier(half);
	MPI_Barrier(WORLD);
}

static void finalized(void)
{
	if (rank == 0)
		MPI_Allreduce(out, in, 1, MPI_BYTE, MPI_BOR, WORLD);
}

static void exited(void)
{
	if (rank == 1)
		exit(0);
	take(1, 0);
}

static void linger(int number)
{
	(void)number;
	sleep(1);
	_exit(1);
}

static void handler(void)
{
	if (rank == 1)
		signal(SIGTERM, linger);
	cycle();
}

static void await_end(void)
{
	while (!gate_is_open(folder, "end"))
		if (usleep(50000)) /* ASLEEP */
			puts("interrupted");
}

static void *unlock_at_end(void *locked)
{
	pthread_mutex_lock(&mutex);
	pthread_barrier_wait(locked);
	await_end();
	pthread_mutex_unlock(&mutex);
	return NULL;
}

static void await_mutex(void)
{
	pthread_barrier_t locked;
	pthread_t holder;

	pthread_barrier_init(&locked, NULL, 2);
	pthread_create(&holder, NULL, unlock_at_end, &locked);
	pthread_barrier_wait(&locked);
	pthread_mutex_lock(&mutex); /* LOCKED OUT */
	pthread_join(holder, NULL);
}

/* Rank 0 waits for rank 1, and all for both. */
static void slow(void)
{
	if (rank == 0)
		take(1, 0);
	if (rank == 1) {
		await_end();
		give(0, 0);
	}
	if (rank == 2)
		await_mutex();
	MPI_Barrier(WORLD);
}

/* The send is over at once, though rank 1 posts no receive for it until rank 0 goes on. */
static void eager(void)
{
	MPI_Request pending[2];

	if (rank == 0) {
		MPI_Isend(out, 1, MPI_CHAR, 1, 1, WORLD, &pending[0]);
		MPI_Irecv(in, 1, MPI_CHAR, 2, 0, WORLD, &pending[1]);
		MPI_Waitall(2, pending, MPI_STATUSES_IGNORE);
		give(1, 2);
	} else if (rank == 1) {
		take(0, 2);
		take(0, 1);
	} else {
		await_end();
		give(0, 0);
	}
}

static void ping_pong(void)
{
	for (in[0] = 0; !in[0];) {
		out[0] = (char)(rank ? in[0] : gate_is_open(folder, "end"));
		if (rank == 0)
			give(1, 0);
		take(other, 0);
		if (rank == 1)
			MPI_Send(in, 1, MPI_CHAR, 0, 0, WORLD);
	}
}

static void *send_at_end(void *unused)
{
	await_end();
	give(1, 0);
	return unused;
}

static void threads(void)
{
	pthread_t sender;

	if (rank == 0)
		pthread_create(&sender, NULL, send_at_end, NULL);
	take(other, 0);
	if (rank == 0)
		pthread_join(sender, NULL);
	else
		give(0, 0);
}

/* On a slow link, both first sit in matching calls, and then both receive. */
static void transfer(void)
{
	if (rank == 0)
		MPI_Send(out, LARGE, MPI_CHAR, 1, 0, WORLD);
	MPI_Recv(in, LARGE, MPI_CHAR, other, 0, WORLD, IGNORE);
	if (rank == 1)
		give(0, 0);
}

static void polls(void)
{
	MPI_Request request;
	int done = 0;

	MPI_Irecv(in, 1, MPI_CHAR, other, 0, WORLD, &request);
	while (!gate_is_open(folder, "end"))
		MPI_Test(&request, &done, IGNORE);
	give(other, 0);
	MPI_Wait(&request, IGNORE);
}

/* With recording off, rank 0 is in one short receive after another, and in the end in a cycle. */
static void unrecorded(void)
{
	MPI_Pcontrol(0);
	for (int round = 0; !in[0]; round++) {
		if (rank == 0) {
			take(1, 5);
			continue;
		}
		usleep(10000);
		if (round == 400) {
			puts("four seconds");
			fflush(stdout);
		}
		out[0] = in[0] = (char)gate_is_open(folder, "end");
		give(0, 5);
	}
	cycle();
}

#define WAY(name)                                                                                  \
	{                                                                                          \
#name, name                                                                        \
	}

static const struct {
	const char *name;
	void (*wait)(void);
} ways[] = { WAY(cycle),      WAY(habit),     WAY(sends),    WAY(sendrecv),   WAY(probe),
	     WAY(any_source), WAY(requests),  WAY(ibarrier), WAY(other_comm), WAY(other_collective),
	     WAY(part),	      WAY(finalized), WAY(exited),   WAY(handler),    WAY(slow),
	     WAY(eager),      WAY(ping_pong), WAY(threads),  WAY(transfer),   WAY(polls),
	     WAY(unrecorded) };

int main(int argc, char **argv)
{
	int level = !strcmp(argv[1], "threads") || !strcmp(argv[1], "probe") ? MPI_THREAD_MULTIPLE
									     : MPI_THREAD_FUNNELED;

	folder = argv[2];
	MPI_Init_thread(&argc, &argv, level, &level);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	other = !rank;
	MPI_Barrier(WORLD);
	printf("ready %d\n", getpid());
	fflush(stdout);
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++)
		if (!strcmp(ways[i].name, argv[1]))
			ways[i].wait();
	MPI_Finalize();
	return 0;
}
