/*
 * Until the file "stop" exists in argv[1], rank 0 works three times as long as the others, which
 * wait for it. Each rank has a thread from the start, and one more once "thread" exists. With a
 * second argument, rank 0 sleeps instead and the others wait for it in one call.
 */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "gate.h"

#define STEP_S 0.01
#define EARLY_FAULTS 20000

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin(double seconds)
{
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
		for (volatile int i = 0; i < 20000; i++)
			;
}

/* Its name must not pass for MPI's. */
__attribute__((noinline)) void mpi_like_work_(double seconds);
void mpi_like_work_(double seconds)
{
	spin(seconds);
}

static __attribute__((noinline)) void *early_thread(void *folder)
{
	while (!gate_is_open(folder, "thread") && !gate_is_open(folder, "stop"))
		usleep(5000);
	spin(0.1);
	return NULL;
}

static __attribute__((noinline)) void *late_thread(void *unused)
{
	spin(0.1);
	return unused;
}

static void *start_late_thread(void *folder)
{
	pthread_t thread;

	early_thread(folder);
	pthread_create(&thread, NULL, late_thread, NULL);
	pthread_join(thread, NULL);
	puts("threads done");
	fflush(stdout);
	return NULL;
}

static void fault_early(void)
{
	size_t size = (size_t)getpagesize();

	for (int i = 0; i < EARLY_FAULTS; i++) {
		char *page = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		*page = 1;
		munmap(page, size);
	}
}

int main(int argc, char **argv)
{
	int rank, provided, stops = 0;
	pthread_t thread;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	fault_early();
	pthread_create(&thread, NULL, start_late_thread, argv[1]);
	MPI_Barrier(MPI_COMM_WORLD);
	printf("ready %d %d\n", rank, getpid());
	fflush(stdout);
	while (!stops) {
		if (argc > 2 && !rank)
			usleep(500000);
		else if (argc <= 2)
			mpi_like_work_(rank ? STEP_S : 3 * STEP_S);
		stops = !rank && gate_is_open(argv[1], "stop");
		MPI_Allreduce(MPI_IN_PLACE, &stops, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD); /* SITE */
	}
	pthread_join(thread, NULL);
	printf("finished %d\n", rank);
	MPI_Finalize();
	return 0;
}
