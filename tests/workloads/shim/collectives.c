/*
 * Three ranks: each collective once, blocking or with -DIMMEDIATE not. Arguments that MPI ignores
 * are junk. The argument "between" runs them between two groups instead.
 */
#include <mpi.h>
#include <stddef.h>

#ifdef IMMEDIATE
static MPI_Request request;
#define RUN(blocking, immediate, ...)                                                              \
	(MPI_##immediate(__VA_ARGS__, &request), MPI_Wait(&request, MPI_STATUS_IGNORE))
#else
#define RUN(blocking, immediate, ...) MPI_##blocking(__VA_ARGS__)
#endif

#define WORLD MPI_COMM_WORLD
#define JUNK 12345, MPI_DATATYPE_NULL

static int out[256], in[256], me;
static const int counts[] = { 1, 2, 3 }, places[] = { 0, 16, 32 };

static void with_root(void)
{
	RUN(Bcast, Ibcast, out, 5, MPI_INT, 1, WORLD);
	RUN(Reduce, Ireduce, out, in, 6, MPI_INT, MPI_SUM, 2, WORLD);
	if (me == 1) {
		RUN(Gather, Igather, MPI_IN_PLACE, JUNK, in, 2, MPI_INT, 1, WORLD);
		RUN(Gatherv, Igatherv, MPI_IN_PLACE, JUNK, in, counts, places, MPI_INT, 1, WORLD);
		RUN(Scatter, Iscatter, out, 3, MPI_INT, MPI_IN_PLACE, JUNK, 1, WORLD);
		RUN(Scatterv, Iscatterv, out, counts, places, MPI_INT, MPI_IN_PLACE, JUNK, 1,
		    WORLD);
	} else {
		RUN(Gather, Igather, out, 2, MPI_INT, NULL, JUNK, 1, WORLD);
		RUN(Gatherv, Igatherv, out, me + 1, MPI_INT, NULL, NULL, NULL, MPI_DATATYPE_NULL, 1,
		    WORLD);
		RUN(Scatter, Iscatter, NULL, JUNK, in, 3, MPI_INT, 1, WORLD);
		RUN(Scatterv, Iscatterv, NULL, NULL, NULL, MPI_DATATYPE_NULL, in, me + 1, MPI_INT,
		    1, WORLD);
	}
}

static void among_all(void)
{
	const int mine[] = { me + 1, me + 1, me + 1 }, ones[] = { 1, 1, 1 };
	const MPI_Datatype types[] = { MPI_CHAR, MPI_SHORT, MPI_DOUBLE };
	const MPI_Datatype my_types[] = { types[me], types[me], types[me] };

	RUN(Barrier, Ibarrier, WORLD);
	RUN(Allreduce, Iallreduce, MPI_IN_PLACE, in, 7, MPI_INT, MPI_SUM, WORLD);
	RUN(Scan, Iscan, out, in, 8, MPI_INT, MPI_SUM, WORLD);
	RUN(Exscan, Iexscan, out, in, 9, MPI_INT, MPI_SUM, WORLD);
	RUN(Reduce_scatter, Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
	RUN(Reduce_scatter_block, Ireduce_scatter_block, out, in, 4, MPI_INT, MPI_SUM, WORLD);
	RUN(Allgather, Iallgather, out, 10, MPI_INT, in, 10, MPI_INT, WORLD);
	RUN(Allgatherv, Iallgatherv, MPI_IN_PLACE, JUNK, in, counts, places, MPI_INT, WORLD);
	RUN(Alltoall, Ialltoall, MPI_IN_PLACE, JUNK, in, 5, MPI_INT, WORLD);
	RUN(Alltoallv, Ialltoallv, out, mine, places, MPI_INT, in, counts, places, MPI_INT, WORLD);
	RUN(Alltoallw, Ialltoallw, out, ones, places, my_types, in, ones, places, types, WORLD);
}

/* A line with open ends; and a star, in which rank 0 sends to the others. */
static void among_neighbours(void)
{
	const int size = 3, periodic = 0, others[] = { 1, 2 }, centre = 0, weights[] = { 1, 1 };
	const int twos[] = { 2, 2 };
	const MPI_Aint offsets[] = { 0, 64 };
	const MPI_Datatype types[] = { MPI_DOUBLE, MPI_DOUBLE };
	MPI_Comm line, star;

	MPI_Cart_create(WORLD, 1, &size, &periodic, 0, &line);
	MPI_Dist_graph_create_adjacent(WORLD, me ? 1 : 0, &centre, weights, me ? 0 : 2, others,
				       weights, MPI_INFO_NULL, 0, &star);
	RUN(Neighbor_allgather, Ineighbor_allgather, out, 3, MPI_INT, in, 3, MPI_INT, line);
	RUN(Neighbor_alltoall, Ineighbor_alltoall, out, 5, MPI_INT, in, 5, MPI_INT, line);
	RUN(Neighbor_alltoallw, Ineighbor_alltoallw, out, twos, offsets, types, in, twos, offsets,
	    types, line);
	RUN(Neighbor_allgatherv, Ineighbor_allgatherv, out, 2, MPI_INT, in, twos, places, MPI_INT,
	    star);
	RUN(Neighbor_alltoallv, Ineighbor_alltoallv, out, counts, places, MPI_INT, in,
	    &counts[me == 2], places, MPI_INT, star);
}

/* Ranks 0 and 1 against rank 2. The root is rank 0, but for the scatter. */
static void between_groups(void)
{
	const int roots[] = { MPI_ROOT, MPI_PROC_NULL, 0 }, scatter_roots[] = { 0, 0, MPI_ROOT };
	MPI_Comm group, inter;

	MPI_Comm_split(WORLD, me == 2, me, &group);
	MPI_Intercomm_create(group, 0, WORLD, me == 2 ? 0 : 2, 7, &inter);
	MPI_Bcast(out, 5, MPI_INT, roots[me], inter);
	MPI_Reduce(out, in, 6, MPI_INT, MPI_SUM, roots[me], inter);
	MPI_Gather(out, 2, MPI_INT, in, 2, MPI_INT, roots[me], inter);
	MPI_Scatter(out, 3, MPI_INT, in, 3, MPI_INT, scatter_roots[me], inter);
	MPI_Alltoall(out, 4, MPI_INT, in, 4, MPI_INT, inter);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &me);
	if (argc > 1) {
		between_groups();
	} else {
		with_root();
		among_all();
		among_neighbours();
	}
	MPI_Finalize();
	return 0;
}
