/* Works out when each mark of a graph comes. Nothing can deadlock it. */
#ifndef PTS_ANALYSIS_REPLAY_SIMULATOR_H
#define PTS_ANALYSIS_REPLAY_SIMULATOR_H

#include "analysis/replay_graph.h"

/* A lane or a task under way. */
struct pts_actor {
	double ready; /* The latest of the needs before need. */
	int32_t mark, need;
	int32_t awaited, next_waiter;
};

/* The memory of runs, kept between them. All zeros is an empty one. */
struct pts_simulator {
	PTS_ARRAY(double) at; /* By mark: the outcome. */
	size_t given_up;      /* Marks that a deadlock would have kept from ever coming. */

	PTS_ARRAY(int32_t) waiters;
	PTS_ARRAY(struct pts_actor) actors;
	PTS_ARRAY(int32_t) runnable, queue, optional;
};

/*
 * timings is by mark of a lane. starts is by lane. links holds for each the instant at which it
 * has served all that it was given, and is updated. Returns false without memory.
 */
PTS_MUST_CHECK bool pts_simulator_run(struct pts_simulator *simulator,
				      const struct pts_graph *graph,
				      const struct pts_timing *timings, const double *starts,
				      double *links);
void pts_simulator_release(struct pts_simulator *simulator);

#endif
