/* A machine, as far as a replay needs to know it. docs/machines.md describes its file. */
#ifndef PTS_ANALYSIS_MACHINE_H
#define PTS_ANALYSIS_MACHINE_H

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

#define PTS_CURVE_POINTS 32

/* Seconds by size, ascending in bytes. Without points it was not measured. */
struct pts_curve {
	int count;
	struct {
		double bytes, seconds;
	} points[PTS_CURVE_POINTS];
};

/* Between two ranks of one node, or of two. In seconds and bytes; NAN where it is unknown. */
struct pts_route {
	double latency;	  /* LogGP's L. */
	double overhead;  /* LogGP's o: what a call takes of the CPU, at either end. */
	double bandwidth; /* Sustained, each way. Between nodes, a node's ranks share it. */
	double burst;	  /* So many bytes pass without waiting, after a pause, on a shaped link. */
	double eager_limit; /* A larger send does not complete before its receive is posted. */
	/* One message alone, from the entry of its send to the return of its receive. */
	struct pts_curve one_way;
};

enum pts_collective {
	PTS_COLLECTIVE_BARRIER,
	PTS_COLLECTIVE_BCAST,
	PTS_COLLECTIVE_REDUCE,
	PTS_COLLECTIVE_ALLREDUCE,
	PTS_COLLECTIVE_ALLGATHER,
	PTS_COLLECTIVE_ALLTOALL,
	PTS_COLLECTIVES
};

/* Plain data. A number that is unknown is NAN, or 0 for a count. */
struct pts_machine {
	int ranks, ranks_per_node; /* With which it was measured. */
	struct pts_route within, between;
	/* On all those ranks, by the bytes that one contributes. */
	struct pts_curve collectives[PTS_COLLECTIVES];
	double bsp_g, bsp_l;		    /* Seconds a byte, and seconds. */
	double flop_rate, memory_bandwidth; /* Of one rank while all are busy, per second. */
};

/* Of which nothing is known. */
struct pts_machine pts_machine_unknown(void);

/* The curves, g and l come adjusted to any latency, overhead, bandwidth or burst that was edited.
 */
PTS_MUST_CHECK int pts_machine_load(const char *path, struct pts_machine *machine,
				    struct pts_err *err);
PTS_MUST_CHECK int pts_machine_parse(const char *text, struct pts_machine *machine,
				     struct pts_err *err);
/* The caller checks out. */
void pts_machine_write(const struct pts_machine *machine, FILE *out);

/*
 * For after a change to the figures of a route: adjusts the curves, g and l, which were measured
 * with the figures of before.
 */
void pts_machine_follow(struct pts_machine *machine, const struct pts_machine *before);

/* Straight between its points, level below the first, and with the last slope beyond. NAN without
 * points. */
double pts_curve_at(const struct pts_curve *curve, double bytes);

#endif
