/*
 * One rank with known CPU times: 0.3 s in main_work, 0.2 s in worker_work on a second thread, and
 * none on a third, which only sleeps. Three barriers come before a sleep of 0.3 s, and five after.
 */
#include <mpi.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

static volatile double sink;

static inline __attribute__((always_inline)) void spin(double seconds)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (int i = 0; i < 100000; i++)
			sink += i; /* hot */
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) + 1e-9 * (now.tv_nsec - start.tv_nsec) < seconds);
}

static __attribute__((noinline)) void main_work(void)
{
	spin(0.3);
}

static void *worker_work(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	spin(0.2);
	return unused;
}

static void *sleeper_work(void *unused)
{
	pthread_setname_np(pthread_self(), "sleeper");
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t worker, sleeper;
	int provided;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
	if (pthread_create(&sleeper, NULL, sleeper_work, NULL) ||
	    pthread_create(&worker, NULL, worker_work, NULL))
		return MPI_Abort(MPI_COMM_WORLD, 1);
	main_work();
	pthread_join(worker, NULL);
	for (int i = 0; i < 3; i++)
		MPI_Barrier(MPI_COMM_WORLD);
	usleep(300000);
	for (int i = 0; i < 5; i++)
		MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
	return 0;
}
