/* The MPI program that measures a machine. An error in a call ends it, by MPI's default. */
#ifndef PTS_GAUGE_ABI_GAUGE_H
#define PTS_GAUGE_ABI_GAUGE_H

#include <math.h>

#include "analysis/machine.h"
#include "gauge/timings.h"
#include "relay/mpi_library.h"

#define PTS_GAUGE_BUFFER (4 << 20)

/* clang-format off */
#define PTS_GAUGE_CALLS(X)                                                                         \
	X(Init) X(Finalize) X(Comm_rank) X(Comm_size) X(Comm_split_type) X(Send) X(Isend) X(Recv)  \
	X(Sendrecv) X(Test) X(Wait) X(Barrier) X(Ibarrier) X(Bcast) X(Reduce) X(Allreduce)         \
	X(Allgather) X(Alltoall)
/* clang-format on */
#define PTS_GAUGE_POINTER(name) __typeof__(MPI_##name) *(name);

struct pts_gauge {
	PTS_GAUGE_CALLS(PTS_GAUGE_POINTER)
	MPI_Comm world;
	MPI_Datatype byte, real;
	MPI_Op sum, max;
	int rank, size;
	double end; /* Of all measuring, by this rank's clock. */
	char *out, *in;
};

/* The deadline of a phase that starts now. */
static inline double pts_gauge_allow(const struct pts_gauge *gauge, double seconds)
{
	return fmin(pts_gauge_now() + seconds, gauge->end);
}

static inline void pts_gauge_add_point(struct pts_curve *curve, double bytes, double seconds)
{
	curve->points[curve->count].bytes = bytes;
	curve->points[curve->count++].seconds = seconds;
}

/* All ranks call these, and all get the results. */
void pts_gauge_route(const struct pts_gauge *gauge, int leader, int follower,
		     struct pts_route *route);
/* Needs the routes, to choose sizes that end in time. */
void pts_gauge_collectives(const struct pts_gauge *gauge, struct pts_machine *machine);

#endif
