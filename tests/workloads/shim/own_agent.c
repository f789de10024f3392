/*
 * One rank that takes its agent's part: it grants itself windows at known points, and at the end
 * prints its first ring. Each word of argv is a step:
 *
 *   allow:N    N more events          window:N   a new window, with N more events
 *   send:TAG   MPI_Isend to itself    recv:TAG   MPI_Recv          post:TAG  MPI_Irecv
 *   match:TAG  MPI_Improbe until it succeeds, and MPI_Imrecv
 *   wait:I     for the I-th request   test:I     until it is done  poll:I    three MPI_Test
 *   cancel:I   free:I                 barrier:N  N of them         thread:N  as many in a thread
 */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi-shim/shared.h"

#define MOST_REQUESTS 64

static struct pts_shared_header *header;
static MPI_Request requests[MOST_REQUESTS];
static int started, sent, received[MOST_REQUESTS];

static struct pts_shared_header *find_header(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[512];

	while (maps && fgets(line, sizeof(line), maps))
		if (strstr(line, "memfd:ptsample ")) {
			fclose(maps);
			return (void *)strtoul(line, NULL, 16);
		}
	abort();
}

static void allow(int events)
{
	header->allowance += events;
}

static void open_window(int events)
{
	allow(events);
	header->window++;
}

static void send_one(int tag)
{
	MPI_Isend(&sent, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[started++]);
}

static void receive_one(int tag)
{
	MPI_Recv(&received[started], 1, MPI_INT, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void post(int tag)
{
	MPI_Irecv(&received[started], 1, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[started]);
	started++;
}

static void match(int tag)
{
	MPI_Message message;

	for (int found = 0; !found;)
		MPI_Improbe(0, tag, MPI_COMM_WORLD, &found, &message, MPI_STATUS_IGNORE);
	MPI_Imrecv(&received[started], 1, MPI_INT, &message, &requests[started]);
	started++;
}

static void wait_for(int i)
{
	MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static void test_until_done(int i)
{
	for (int done = 0; !done;)
		MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE);
}

static void poll_thrice(int i)
{
	for (int k = 0, done; k < 3; k++)
		MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE);
}

static void cancel(int i)
{
	MPI_Cancel(&requests[i]);
}

static void free_request(int i)
{
	MPI_Request_free(&requests[i]);
}

static void barriers(int count)
{
	while (count--)
		MPI_Barrier(MPI_COMM_WORLD);
}

static void *run_barriers(void *count)
{
	barriers(*(int *)count);
	return NULL;
}

static void barriers_in_thread(int count)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_barriers, &count) || pthread_join(thread, NULL))
		abort();
}

static void take_step(const char *word)
{
	static const struct {
		const char *name;
		void (*take)(int);
	} steps[] = {
		{ "allow:", allow },
		{ "window:", open_window },
		{ "send:", send_one },
		{ "recv:", receive_one },
		{ "post:", post },
		{ "match:", match },
		{ "wait:", wait_for },
		{ "test:", test_until_done },
		{ "poll:", poll_thrice },
		{ "cancel:", cancel },
		{ "free:", free_request },
		{ "barrier:", barriers },
		{ "thread:", barriers_in_thread },
	};

	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++)
		if (strstr(word, steps[i].name) == word) {
			steps[i].take((int)strtol(word + strlen(steps[i].name), NULL, 10));
			return;
		}
	abort();
}

static void print_ring(void)
{
	const struct pts_shared_thread *thread = (void *)(header + 1);
	const struct pts_shared_costs *costs = &header->costs;

	printf("%u %u %u %u %lu\n", costs->call, costs->poll, costs->request, costs->event,
	       thread->lost);
	for (const struct pts_shared_event *e = thread->ring; e < thread->ring + thread->head; e++)
		if (e->op != PTS_SHARED_OP_COMM)
			printf("%d %d %lu %lu %lu\n", e->op, e->flags, e->bytes, e->bytes_in,
			       e->request);
}

int main(int argc, char **argv)
{
	int level;

	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
	header = find_header();
	for (int i = 1; i < argc; i++)
		take_step(argv[i]);
	MPI_Finalize();
	print_ring();
	return 0;
}
