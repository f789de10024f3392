/*
 * Keeps one CPU busy, and prints its number and the busy seconds that /proc/stat gave it from the
 * last MPI_Barrier to the last MPI_Bcast.
 */
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TICKS_PER_S 100.0
#define SPAN_TICKS 300
#define MARGIN_TICKS 15
#define PROMPT_S 5e-3

static long busy_ticks(int cpu)
{
	static const int is_busy[] = { 1, 1, 1, 0, 0, 1, 1 };
	FILE *file = fopen("/proc/stat", "re");
	char name[32], line[256];
	char *at = line + snprintf(name, sizeof(name), "cpu%d ", cpu);
	long ticks = 0;

	do
		if (!file || !fgets(line, sizeof(line), file))
			exit(1);
	while (strncmp(line, name, strlen(name)) != 0);
	fclose(file);
	for (size_t i = 0; i < sizeof(is_busy) / sizeof(*is_busy); i++)
		ticks += is_busy[i] * strtol(at, &at, 10);
	return ticks;
}

static void spin(int cpu, long ticks)
{
	for (long end = busy_ticks(cpu) + ticks; busy_ticks(cpu) < end;)
		for (volatile int i = 0; i < 1000000; i++)
			;
}

/* Tries again if it lost the CPU between the call and the reading. */
static long mark(int cpu, int is_end)
{
	for (;;) {
		double start = MPI_Wtime();

		if (is_end)
			MPI_Bcast(&cpu, 1, MPI_INT, 0, MPI_COMM_WORLD);
		else
			MPI_Barrier(MPI_COMM_WORLD);
		long ticks = busy_ticks(cpu);

		if (MPI_Wtime() - start < PROMPT_S)
			return ticks;
	}
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);

	int cpu = sched_getcpu();
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(cpu, &here);
	if (sched_setaffinity(0, sizeof(here), &here))
		return 1;
	spin(cpu, MARGIN_TICKS);

	long before = mark(cpu, 0);

	spin(cpu, SPAN_TICKS);
	printf("%d %f\n", cpu, (double)(mark(cpu, 1) - before) / TICKS_PER_S);
	spin(cpu, MARGIN_TICKS);
	return MPI_Finalize();
}
