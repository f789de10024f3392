/* Faults pages in one function and computes in another, and prints what the kernel counted. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#define PAGE 4096
#define PAGES_AT_ONCE 4096L
#define ROUNDS 8
#define WORK_PER_PAGE 1000
#define SPIN_S 0.3

static volatile double sink;

static double cpu_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static long faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

/* A function, even an inlined one, would get the samples for itself. */
#define STEP() (sink = sink * 0.5 + 1)

/* It works between faults, as an ordinary user's samples never land in the kernel. */
__attribute__((noinline)) static void touch_pages(char *pages)
{
	for (long page = 0; page < PAGES_AT_ONCE; page++) {
		pages[page * PAGE] = 1;
		for (int step = 0; step < WORK_PER_PAGE; step++)
			STEP();
	}
}

__attribute__((noinline)) static void compute(void)
{
	for (double end = cpu_s() + SPIN_S; cpu_s() < end;)
		for (int step = 0; step < 20000; step++)
			STEP();
}

__attribute__((noinline)) static void *compute_aside(void *unused)
{
	for (double end = cpu_s() + SPIN_S; cpu_s() < end;)
		for (int step = 0; step < 30000; step++)
			STEP();
	return unused;
}

int main(int argc, char **argv)
{
	char *pages = mmap(NULL, PAGES_AT_ONCE * PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_t helper;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	madvise(pages, PAGES_AT_ONCE * PAGE, MADV_NOHUGEPAGE);

	long before = faults();

	for (int round = 0; round < ROUNDS; round++) {
		touch_pages(pages);
		madvise(pages, PAGES_AT_ONCE * PAGE, MADV_DONTNEED);
	}
	printf("{\"rank\": %d, \"faults\": %ld, \"compute_s\": %g}\n", rank, faults() - before,
	       SPIN_S);
	compute();
	if (pthread_create(&helper, NULL, compute_aside, NULL) || pthread_join(helper, NULL))
		return EXIT_FAILURE;
	return MPI_Finalize();
}
