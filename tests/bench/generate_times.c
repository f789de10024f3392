/* Who talks to whom in the made-up job, and when. No message or collective outruns its cause. */
#include "generate.h"

#define COMPUTE_NS (4400 * INT64_C(1000))
#define LOCAL_LATENCY_NS 500
#define REMOTE_LATENCY_NS 3000
#define COLLECTIVE_NS 12000

int64_t noise(uint64_t first, uint64_t second, int64_t limit)
{
	uint64_t mixed = (first + 1) * UINT64_C(0x9e3779b97f4a7c15) + second;

	mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
	mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
	return (int64_t)((mixed >> 32) * limit >> 32);
}

int64_t neighbour(const struct job *job, int64_t rank, int direction)
{
	const int64_t strides[] = { 1, job->width, job->width * job->width };
	int64_t stride = strides[direction / 2] % job->ranks;

	return (rank + (direction & 1 ? job->ranks - stride : stride)) % job->ranks;
}

int64_t halo_bytes(int64_t step, int direction)
{
	return (INT64_C(2048) << direction / 2) * (1 + step % 3);
}

const struct collective *collective_of(int64_t step)
{
	static const struct collective collectives[] = {
		{ "MPI_Allreduce", WORLD, 8 },	    { "MPI_Allreduce", ROW, 64 },
		{ "MPI_Bcast", COLUMN, 512, true }, { "MPI_Allreduce", COLUMN, 24 },
		{ "MPI_Barrier", ROW, 0 },	    { "MPI_Allreduce", WORLD, 16 },
		{ "MPI_Bcast", ROW, 4096, true },   { "MPI_Allreduce", ROW, 8 },
		{ "MPI_Barrier", WORLD, 0 },	    { "MPI_Allreduce", COLUMN, 8 },
		{ "MPI_Bcast", WORLD, 128, true },
	};

	return &collectives[step % PTS_COUNT(collectives)];
}

int64_t comm_leader(const struct job *job, enum comm comm, int64_t rank)
{
	if (comm == WORLD)
		return 0;
	return comm == ROW ? rank - rank % job->width : rank % job->width;
}

static int64_t comm_stride(const struct job *job, enum comm comm)
{
	return comm == COLUMN ? job->width : 1;
}

int64_t comm_size(const struct job *job, enum comm comm, int64_t rank)
{
	int64_t rest = job->ranks - comm_leader(job, comm, rank);

	if (comm == ROW && rest > job->width)
		return job->width;
	return (rest - 1) / comm_stride(job, comm) + 1;
}

struct step *step_of(const struct job *job, int64_t rank, int64_t step)
{
	return &job->times[rank * STEPS_PER_FLUSH + step % STEPS_PER_FLUSH];
}

/* Each rank has a pace of its own, and each stretch of work jitters. */
static int64_t work(int64_t rank, int64_t stretch)
{
	return COMPUTE_NS + noise(rank, -1, COMPUTE_NS / 20) + noise(rank, stretch, COMPUTE_NS / 5);
}

/* The halos leave at the end of the first stretch of work, so the faster rank waits for them. */
static int64_t last_arrival(const struct job *job, int64_t rank, int64_t step)
{
	int64_t last = step_of(job, rank, step)->wait;

	for (int direction = 0; direction < NEIGHBOURS; direction++) {
		int64_t peer = neighbour(job, rank, direction);
		bool is_local = peer / job->ranks_per_node == rank / job->ranks_per_node;
		int64_t arrival = step_of(job, peer, step)->wait +
				  halo_bytes(step, direction) / 10 +
				  (is_local ? LOCAL_LATENCY_NS : REMOTE_LATENCY_NS);

		if (arrival > last)
			last = arrival;
	}
	return last;
}

static void simulate_collective(const struct job *job, int64_t leader, int64_t step)
{
	enum comm comm = collective_of(step)->comm;
	int64_t stride = comm_stride(job, comm), last = 0;
	int64_t end = leader + stride * comm_size(job, comm, leader);

	for (int64_t rank = leader; rank < end; rank += stride)
		if (step_of(job, rank, step)->join > last)
			last = step_of(job, rank, step)->join;
	for (int64_t rank = leader; rank < end; rank += stride)
		step_of(job, rank, step)->joined =
			last + COLLECTIVE_NS + noise(step, rank, COLLECTIVE_NS / 2);
}

void simulate_step(const struct job *job, int64_t step)
{
	for (int64_t rank = 0; rank < job->ranks; rank++) {
		struct step *times = step_of(job, rank, step);

		times->start = step ? step_of(job, rank, step - 1)->joined : INIT_NS;
		times->wait = times->start + work(rank, 2 * step);
	}
	for (int64_t rank = 0; rank < job->ranks; rank++) {
		struct step *times = step_of(job, rank, step);

		times->waited = last_arrival(job, rank, step) + 1000 + noise(~step, rank, 2000);
		times->join = times->waited + work(rank, 2 * step + 1);
	}
	for (int64_t rank = 0; rank < job->ranks; rank++)
		if (comm_leader(job, collective_of(step)->comm, rank) == rank)
			simulate_collective(job, rank, step);
}
