/*
 * patterns halo|transpose|pipeline STEPS BYTES WORK: three ways to communicate, with WORK thousand
 * multiplications between the messages.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct job {
	int rank, size, bytes;
	long work;
	char *out, *in; /* Of bytes for each rank. */
};

__attribute__((noinline)) static void relax(long thousands)
{
	static volatile double value = 1;

	for (long i = 0; i < 1000 * thousands; i++)
		value = value * 0.999 + 0.001;
}

/* Half of the work may overlap the exchange with both neighbours. */
static void halo(const struct job *job)
{
	int left = (job->rank + job->size - 1) % job->size, right = (job->rank + 1) % job->size;
	MPI_Request requests[4];
	double residual = 1;

	MPI_Irecv(job->in, job->bytes, MPI_BYTE, left, 0, MPI_COMM_WORLD, &requests[0]);
	MPI_Irecv(job->in + job->bytes, job->bytes, MPI_BYTE, right, 1, MPI_COMM_WORLD,
		  &requests[1]);
	MPI_Isend(job->out, job->bytes, MPI_BYTE, right, 0, MPI_COMM_WORLD, &requests[2]);
	MPI_Isend(job->out, job->bytes, MPI_BYTE, left, 1, MPI_COMM_WORLD, &requests[3]);
	relax(job->work / 2);
	MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
	relax(job->work / 2);
	MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

static void transpose(const struct job *job)
{
	relax(job->work);
	MPI_Alltoall(job->out, job->bytes, MPI_BYTE, job->in, job->bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void pipeline(const struct job *job)
{
	if (job->rank > 0)
		MPI_Recv(job->in, job->bytes, MPI_BYTE, job->rank - 1, 0, MPI_COMM_WORLD,
			 MPI_STATUS_IGNORE);
	relax(job->work);
	if (job->rank + 1 < job->size)
		MPI_Send(job->out, job->bytes, MPI_BYTE, job->rank + 1, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
	if (argc != 5) {
		fputs("usage: patterns halo|transpose|pipeline STEPS BYTES WORK\n", stderr);
		return 2;
	}
	void (*step)(const struct job *) = !strcmp(argv[1], "halo")	   ? halo
					   : !strcmp(argv[1], "transpose") ? transpose
									   : pipeline;
	struct job job = { .bytes = (int)strtol(argv[3], NULL, 10),
			   .work = strtol(argv[4], NULL, 10) };

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
	MPI_Comm_size(MPI_COMM_WORLD, &job.size);
	job.out = calloc(job.size + 1, job.bytes);
	job.in = calloc(job.size + 1, job.bytes);
	for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
		step(&job);
	MPI_Finalize();
	free(job.out);
	free(job.in);
	return 0;
}
