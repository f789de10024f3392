/*
 * Between the gates "go" and "stop" in the folder argv[1], rank 0 works three times as long as the
 * others, which wait for it. Each rank has a thread from before the first gate, and one from after.
 * It prints what it measured, and exits with argv[2].
 */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "gate.h"

#ifndef STEPS
#define STEPS 10
#endif
#define STEP_S (0.17 / STEPS)
#define THREAD_S 0.05
#define EARLY_FAULTS 20000

static pthread_barrier_t loop_is_over;

static double seconds_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin(double seconds)
{
	double end = seconds_of(CLOCK_THREAD_CPUTIME_ID) + seconds;

	while (seconds_of(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 100000; i++)
			;
}

/* Its name must not pass for MPI's. */
__attribute__((noinline)) void mpi_like_work_(double seconds);
void mpi_like_work_(double seconds)
{
	spin(seconds);
}

static void *early_thread(void *unused)
{
	pthread_barrier_wait(&loop_is_over);
	spin(THREAD_S);
	return unused;
}

static void *late_thread(void *unused)
{
	spin(THREAD_S);
	return unused;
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

static void loop(int rank)
{
	double mpi_s = 0, mpi_cpu_s = 0, cpu_s = seconds_of(CLOCK_THREAD_CPUTIME_ID);
	int sum = 0;

	for (int step = 0; step < STEPS; step++) {
		mpi_like_work_(rank ? STEP_S : 3 * STEP_S);
		mpi_s -= seconds_of(CLOCK_MONOTONIC);
		mpi_cpu_s -= seconds_of(CLOCK_THREAD_CPUTIME_ID);
		MPI_Allreduce(&step, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* SITE */
		mpi_cpu_s += seconds_of(CLOCK_THREAD_CPUTIME_ID);
		mpi_s += seconds_of(CLOCK_MONOTONIC);
	}
	cpu_s = seconds_of(CLOCK_THREAD_CPUTIME_ID) - cpu_s;
	printf("measured %d %f %f %f\n", rank, cpu_s - mpi_cpu_s, mpi_cpu_s, mpi_s);
}

int main(int argc, char **argv)
{
	int rank, provided;
	pthread_t early, late;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	fault_early();
	pthread_barrier_init(&loop_is_over, NULL, 2);
	pthread_create(&early, NULL, early_thread, NULL);
	printf("pid %d %d\n", rank, getpid());
	gate(argv[1], "go");
	loop(rank);
	pthread_barrier_wait(&loop_is_over);
	pthread_create(&late, NULL, late_thread, NULL);
	pthread_join(early, NULL);
	pthread_join(late, NULL);
	gate(argv[1], "stop");
	printf("finished %d\n", rank);
	MPI_Finalize();
	return argc > 2 ? atoi(argv[2]) : 0;
}
