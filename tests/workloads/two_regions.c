/*
 * Two ranks take turns in the regions "solve", where rank 0 has thrice the work, and "exchange".
 * Only rank 0 enters "output". Halfway, in "rest", both work with recording off. Each prints its
 * rank, and its seconds in solve, in solve's MPI_Allreduce, in exchange and in the pause.
 */
#include <mpi.h>
#include <stdio.h>

#include "../../mpi-shim/include/ptsample.h"
#include "own_clock.h"

#define ROUNDS 10
#define EXCHANGES 3
#define BYTES 1024
/* A macro, since a profile would name an inlined function and not its caller. */
#define WORK_FOR(seconds)                                                                          \
	for (double end = cpu_seconds() + (seconds); cpu_seconds() < end;)                         \
		for (volatile int i = 0; i < 200000; i++) {                                        \
		}

static int rank;
static double solve_s, reduce_s, exchange_s, paused_s;

static double now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

DISTINCT static void relax(void)
{
	WORK_FOR(rank ? 0.015 : 0.045);
}

DISTINCT static void pack(void)
{
	WORK_FOR(0.01);
}

DISTINCT static void hidden(void)
{
	WORK_FOR(0.2);
}

/* So that no sample lies within the clocks' error of two regions. */
static void keep_apart(void)
{
	for (double end = now() + 1e-4; now() < end;)
		;
}

static void solve(void)
{
	double residual = 1;

	ptsample_region_begin("solve");
	solve_s -= now();
	relax();
	reduce_s -= now();
	MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	reduce_s += now();
	solve_s += now();
	ptsample_region_end("solve");
}

static void exchange(void)
{
	static char out[BYTES], in[BYTES];

	ptsample_region_begin("exchange");
	exchange_s -= now();
	pack();
	for (int i = 0; i < EXCHANGES; i++)
		MPI_Sendrecv(out, BYTES, MPI_CHAR, 1 - rank, 0, in, BYTES, MPI_CHAR, 1 - rank, 0,
			     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	exchange_s += now();
	ptsample_counter("sent", EXCHANGES * BYTES);
	ptsample_region_end("exchange");
}

static void work_unrecorded(void)
{
	ptsample_region_begin("rest");
	MPI_Pcontrol(0);
	paused_s -= now();
	hidden();
	MPI_Barrier(MPI_COMM_WORLD);
	paused_s += now();
	MPI_Pcontrol(1);
	ptsample_region_end("rest");
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int round = 0; round < ROUNDS; round++) {
		if (round == ROUNDS / 2)
			work_unrecorded();
		solve();
		keep_apart();
		exchange();
		keep_apart();
	}
	if (!rank)
		ptsample_region_begin("output");
	printf("%d %f %f %f %f\n", rank, solve_s, reduce_s, exchange_s, paused_s);
	if (!rank)
		ptsample_region_end("output");
	MPI_Finalize();
	return 0;
}
