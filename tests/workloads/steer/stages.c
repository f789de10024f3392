/*
 * stages FOLDER: two ranks go through five stages, each behind a gate. In stage k they exchange 100
 * messages of 2^k bytes with tag k, and rank 0 works in stage_k() and prints its CPU time there.
 */
#include <mpi.h>
#include <time.h>

#include "gate.h"

#define MESSAGES 100
#define WORK_S 0.2

static volatile unsigned sink;

static double cpu_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#define STAGE(k)                                                                                   \
	__attribute__((noinline)) static void stage_##k(void)                                      \
	{                                                                                          \
		double start = cpu_s();                                                            \
                                                                                                   \
		while (cpu_s() < start + WORK_S)                                                   \
			for (int i = 0; i < 500000; i++)                                           \
				sink += (k);                                                       \
		printf("stage_%d %f\n", k, cpu_s() - start);                                       \
	}
STAGE(0)
STAGE(1)
STAGE(2)
STAGE(3)
STAGE(4)

static void exchange(int peer, int stage)
{
	static char out[16], in[MESSAGES][16];
	MPI_Request requests[MESSAGES];
	MPI_Status statuses[MESSAGES];

	for (int i = 0; i < MESSAGES; i++)
		MPI_Irecv(in[i], 1 << stage, MPI_BYTE, peer, stage, MPI_COMM_WORLD, &requests[i]);
	for (int i = 0; i < MESSAGES; i++)
		MPI_Send(out, 1 << stage, MPI_BYTE, peer, stage, MPI_COMM_WORLD);
	MPI_Waitall(MESSAGES, requests, statuses);
}

int main(int argc, char **argv)
{
	void (*const stages[])(void) = { stage_0, stage_1, stage_2, stage_3, stage_4 };
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int stage = 0; stage < 5; stage++) {
		gate(argv[1], (char[]){ (char)('0' + stage), '\0' });
		exchange(1 - rank, stage);
		if (!rank)
			stages[stage]();
	}
	MPI_Finalize();
	return 0;
}
