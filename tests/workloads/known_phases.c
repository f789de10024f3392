/*
 * Two ranks. Rank 0 computes, sleeps and works in the kernel, while rank 1 spins in MPI_Recv and
 * a thread of each sleeps. Each prints what its own clocks measured, as a line of JSON.
 */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "own_clock.h"

static DISTINCT void *idle_helper(void *unused)
{
	pause();
	return unused;
}

static DISTINCT double calculate(void)
{
	return compute_for(0.8);
}

static DISTINCT void doze(void)
{
	for (int i = 0; i < 5; i++)
		usleep(100000);
}

/* The system call is made here and not in libc, so that this is the function that caused it. */
static DISTINCT double read_zeros(void)
{
	static char buffer[32 << 20]; /* So that reading the clock takes no share worth naming. */
	int zeros = open("/dev/zero", O_RDONLY);
	double start = cpu_seconds();

	while (cpu_seconds() - start < 0.5) {
		long result = SYS_read;

		__asm__ volatile("syscall"
				 : "+a"(result)
				 : "D"(zeros), "S"(buffer), "d"(sizeof(buffer))
				 : "rcx", "r11", "memory");
		if (result < 0)
			MPI_Abort(MPI_COMM_WORLD, 1);
	}
	close(zeros);
	return cpu_seconds() - start;
}

int main(int argc, char **argv)
{
	double calculate_s = 0, read_zeros_s = 0;
	int rank, provided, token = 0;
	pthread_t helper;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);

	double wall = read_clock(CLOCK_MONOTONIC), cpu = cpu_seconds();

	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (pthread_create(&helper, NULL, idle_helper, NULL))
		MPI_Abort(MPI_COMM_WORLD, 1);
	if (rank == 0) {
		calculate_s = calculate();
		doze();
		read_zeros_s = read_zeros();
	}

	double mpi_wall = read_clock(CLOCK_MONOTONIC), mpi_cpu = cpu_seconds();

	if (rank == 0)
		MPI_Send(&token, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
	else
		MPI_Recv(&token, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

	double end_wall = read_clock(CLOCK_MONOTONIC), end_cpu = cpu_seconds();

	MPI_Finalize();
	printf("{\"rank\": %d, \"wall_s\": %f, \"compute_s\": %f, \"mpi_s\": %f, \"mpi_cpu_s\": "
	       "%f, "
	       "\"calculate\": %f, \"read_zeros\": %f}\n",
	       rank, end_wall - wall, mpi_cpu - cpu, end_wall - mpi_wall, end_cpu - mpi_cpu,
	       calculate_s, read_zeros_s);
	return 0;
}
