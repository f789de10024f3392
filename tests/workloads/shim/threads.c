/*
 * One rank sends to itself. In each of 40 rounds four new threads start 50 receives and 50 sends of
 * 8 bytes each, then complete the requests of their neighbour.
 */
#include <mpi.h>
#include <pthread.h>

#define ROUNDS 40
#define THREADS 4
#define MESSAGES 50

static pthread_barrier_t all_started;
static struct worker {
	pthread_t thread;
	MPI_Request requests[2 * MESSAGES];
	double in[MESSAGES][4];
} workers[THREADS];

static void *work(void *argument)
{
	static const double out = 1;
	struct worker *self = argument;
	int index = (int)(self - workers);

	for (int i = 0; i < MESSAGES; i++) {
		MPI_Irecv(self->in[i], 4, MPI_DOUBLE, 0, index, MPI_COMM_WORLD,
			  &self->requests[2 * i]);
		MPI_Isend(&out, 1, MPI_DOUBLE, 0, index, MPI_COMM_WORLD,
			  &self->requests[2 * i + 1]);
	}
	pthread_barrier_wait(&all_started);
	MPI_Waitall(2 * MESSAGES, workers[(index + 1) % THREADS].requests, MPI_STATUSES_IGNORE);
	return NULL;
}

int main(int argc, char **argv)
{
	int level;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
	pthread_barrier_init(&all_started, NULL, THREADS);
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < THREADS; i++)
			pthread_create(&workers[i].thread, NULL, work, &workers[i]);
		for (int i = 0; i < THREADS; i++)
			pthread_join(workers[i].thread, NULL);
	}
	MPI_Finalize();
	return level != MPI_THREAD_MULTIPLE;
}
