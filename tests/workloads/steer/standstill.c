/*
 * standstill FOLDER: steps with a fixed result. Halfway, rank 0 computes until FOLDER has a file
 * "go", and rank 1 waits for it in MPI_Recv. Each leaves its pid and its clock's readings there.
 */
#include <mpi.h>

#include "../../../mpi-shim/include/ptsample.h"
#include "../own_clock.h"
#include "gate.h"

#define STEPS 50

static double longest_gap_s;

static DISTINCT double compute_until_told(const char *folder)
{
	double start = cpu_seconds(), before = read_clock(CLOCK_MONOTONIC);

	for (int is_told = 0; !is_told;) {
		is_told = gate_is_open(folder, "go");
		compute_for(0.001);

		double now = read_clock(CLOCK_MONOTONIC);

		if (now - before > longest_gap_s)
			longest_gap_s = now - before;
		before = now;
	}
	return cpu_seconds() - start;
}

static long step(long value, int rank)
{
	for (int i = 0; i < STEPS; i++) {
		value = (value * 31 + rank + i) % 1000003;
		MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
	}
	return value;
}

static FILE *create(const char *folder, const char *name, int rank)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s%d", folder, name, rank);
	return fopen(path, "w");
}

int main(int argc, char **argv)
{
	double cpu_s = 0;
	int rank;

	MPI_Init(&argc, &argv);
	double start = read_clock(CLOCK_MONOTONIC);

	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	FILE *out = create(argv[1], "pid", rank);

	fprintf(out, "%d\n", getpid());
	fclose(out);

	long value = step(1, rank);
	double halfway = read_clock(CLOCK_MONOTONIC);

	ptsample_region_begin("middle");
	if (rank == 0) {
		puts("halfway");
		fflush(stdout);
		cpu_s = compute_until_told(argv[1]);
		MPI_Send(&value, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
	} else {
		MPI_Recv(&value, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	ptsample_region_end("middle");

	double middle_s = read_clock(CLOCK_MONOTONIC) - halfway;

	value = step(value, rank);
	if (rank == 0)
		printf("result %ld\n", value);
	out = create(argv[1], "own", rank);
	fprintf(out, "{\"wall_s\": %f, \"middle_s\": %f, \"cpu_s\": %f, \"gap_s\": %f}\n",
		read_clock(CLOCK_MONOTONIC) - start, middle_s, cpu_s, longest_gap_s);
	fclose(out);
	MPI_Finalize();
	return 0;
}
