/* 1000 threads are alive at once, and each sends itself one message of 4 bytes. */
#include <mpi.h>
#include <pthread.h>

#define THREADS 1000

static pthread_barrier_t all_sent;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void *work(void *unused)
{
	int out = 1, in;

	pthread_mutex_lock(&turn);
	MPI_Sendrecv(&out, 1, MPI_INT, 0, 0, &in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD,
		     MPI_STATUS_IGNORE);
	pthread_mutex_unlock(&turn);
	pthread_barrier_wait(&all_sent);
	return unused;
}

int main(int argc, char **argv)
{
	static pthread_t threads[THREADS];
	int level;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
	pthread_barrier_init(&all_sent, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, work, NULL))
			MPI_Abort(MPI_COMM_WORLD, 1);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	MPI_Finalize();
	return 0;
}
