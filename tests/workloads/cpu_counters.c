/* Computes for 1.5 s, and prints the first line of /proc/stat at both ends of the rank's span. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

static void read_counters(char *line, int size)
{
	FILE *file = fopen("/proc/stat", "re");

	if (!file || !fgets(line, size, file) || fclose(file))
		MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv)
{
	char before[256], after[256];

	MPI_Init(&argc, &argv);
	read_counters(before, sizeof(before));
	for (clock_t end = clock() + CLOCKS_PER_SEC * 3 / 2; clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			;
	read_counters(after, sizeof(after));
	MPI_Finalize();
	printf("%s%s", before, after);
	return 0;
}
