#include "mpi-shim/abi/collectives.h"

static MPI_Count count_of(const struct pts_blocks *blocks, int i)
{
	if (!blocks->counts)
		return blocks->count;
	return blocks->wide ? ((const MPI_Count *)blocks->counts)[i]
			    : ((const int *)blocks->counts)[i];
}

PTS_INLINE uint64_t one_block(const struct pts_blocks *blocks, int i)
{
	return pts_bytes(count_of(blocks, i), blocks->types ? blocks->types[i] : blocks->type);
}

static uint64_t all_blocks(const struct pts_blocks *blocks, int n)
{
	uint64_t sum = 0;

	if (!blocks->counts)
		return pts_bytes(n * blocks->count, blocks->type);
	for (int i = 0; i < n; i++)
		sum += blocks->types ? one_block(blocks, i) : (uint64_t)count_of(blocks, i);
	return blocks->types ? sum : pts_bytes((MPI_Count)sum, blocks->type);
}

/* Between two groups the root has no block of its own, and the rest of its group stands by. */
struct role {
	bool is_root, has_block;
};

static struct role take_role(const struct pts_collective *arguments,
			     struct pts_operation *operation)
{
	struct pts_comm *comm = operation->comm;
	int root = arguments->root;

	if (comm->inter && root == MPI_ROOT) {
		operation->peer = pts_process.header->identity.world_rank;
		return (struct role){ .is_root = true };
	}
	operation->peer = pts_comm_world_rank(comm, root);
	return (struct role){ !comm->inter && root == comm->rank, root != MPI_PROC_NULL };
}

void pts_bcast(const struct pts_collective *arguments, struct pts_operation *operation)
{
	struct role role = take_role(arguments, operation);

	if (role.is_root)
		operation->payload = operation->bytes = one_block(arguments->send, 0);
	else if (role.has_block)
		operation->payload = operation->bytes_in = one_block(arguments->send, 0);
}

void pts_reduce(const struct pts_collective *arguments, struct pts_operation *operation)
{
	struct role role = take_role(arguments, operation);

	if (role.has_block)
		operation->payload = operation->bytes = one_block(arguments->send, 0);
	if (role.is_root)
		operation->payload = operation->bytes_in = one_block(arguments->send, 0);
}

void pts_gather(const struct pts_collective *arguments, struct pts_operation *operation)
{
	struct role role = take_role(arguments, operation);
	const struct pts_comm *comm = operation->comm;

	if (role.is_root)
		operation->payload = operation->bytes_in = all_blocks(arguments->recv, comm->peers);
	if (role.has_block)
		operation->payload = operation->bytes =
			arguments->sendbuf == MPI_IN_PLACE ? one_block(arguments->recv, comm->rank)
							   : one_block(arguments->send, 0);
}

void pts_scatter(const struct pts_collective *arguments, struct pts_operation *operation)
{
	struct role role = take_role(arguments, operation);
	const struct pts_comm *comm = operation->comm;

	if (role.is_root)
		operation->payload = operation->bytes = all_blocks(arguments->send, comm->peers);
	if (role.has_block)
		operation->payload = operation->bytes_in =
			arguments->recvbuf == MPI_IN_PLACE ? one_block(arguments->send, comm->rank)
							   : one_block(arguments->recv, 0);
}

void pts_allreduce(const struct pts_collective *arguments, struct pts_operation *operation)
{
	operation->payload = operation->bytes = operation->bytes_in = one_block(arguments->send, 0);
}

void pts_exscan(const struct pts_collective *arguments, struct pts_operation *operation)
{
	pts_allreduce(arguments, operation);
	if (operation->comm->rank == 0)
		operation->bytes_in = 0;
}

void pts_reduce_scatter(const struct pts_collective *arguments, struct pts_operation *operation)
{
	const struct pts_comm *comm = operation->comm;

	operation->payload = operation->bytes = all_blocks(arguments->send, comm->local_size);
	operation->bytes_in = one_block(arguments->send, comm->rank);
}

void pts_allgather(const struct pts_collective *arguments, struct pts_operation *operation)
{
	const struct pts_comm *comm = operation->comm;

	operation->payload = operation->bytes = arguments->sendbuf == MPI_IN_PLACE
							? one_block(arguments->recv, comm->rank)
							: one_block(arguments->send, 0);
	operation->bytes_in = all_blocks(arguments->recv, comm->peers);
}

void pts_alltoall(const struct pts_collective *arguments, struct pts_operation *operation)
{
	int peers = operation->comm->peers;

	operation->bytes_in = all_blocks(arguments->recv, peers);
	operation->payload = operation->bytes = arguments->sendbuf == MPI_IN_PLACE
							? operation->bytes_in
							: all_blocks(arguments->send, peers);
}

/* A grid has two blocks for each dimension; those beyond an edge do not move. */
static uint64_t grid_blocks(MPI_Comm comm, const struct pts_blocks *blocks)
{
	int dimensions = 0;
	uint64_t sum = 0;

	pts_mpi.Cartdim_get(comm, &dimensions);
	for (int dimension = 0; dimension < dimensions; dimension++) {
		int neighbours[2] = { MPI_PROC_NULL, MPI_PROC_NULL };

		pts_mpi.Cart_shift(comm, dimension, 1, &neighbours[0], &neighbours[1]);
		for (int side = 0; side < 2; side++)
			if (neighbours[side] != MPI_PROC_NULL)
				sum += one_block(blocks, 2 * dimension + side);
	}
	return sum;
}

void pts_neighbor_alltoall(const struct pts_collective *arguments, struct pts_operation *operation)
{
	MPI_Comm comm = arguments->comm;
	int topology = MPI_UNDEFINED, sources = 0, destinations = 0, weighted;

	pts_mpi.Topo_test(comm, &topology);
	if (topology == MPI_CART) {
		operation->payload = operation->bytes = grid_blocks(comm, arguments->send);
		operation->bytes_in = grid_blocks(comm, arguments->recv);
		return;
	}
	if (topology == MPI_GRAPH) {
		pts_mpi.Graph_neighbors_count(comm, operation->comm->rank, &sources);
		destinations = sources;
	} else if (topology == MPI_DIST_GRAPH) {
		pts_mpi.Dist_graph_neighbors_count(comm, &sources, &destinations, &weighted);
	}
	operation->payload = operation->bytes = all_blocks(arguments->send, destinations);
	operation->bytes_in = all_blocks(arguments->recv, sources);
}

void pts_neighbor_allgather(const struct pts_collective *arguments, struct pts_operation *operation)
{
	pts_neighbor_alltoall(arguments, operation);
	if (operation->bytes)
		operation->payload = operation->bytes = one_block(arguments->send, 0);
}

struct pts_comm *pts_together(struct pts_call *call, struct pts_comm *comm, struct pts_mode mode)
{
	struct pts_operation operation = pts_operation_on(PTS_OP_COLLECTIVE, comm);

	if (comm)
		pts_operation_submit(call, &operation, mode);
	return comm;
}
