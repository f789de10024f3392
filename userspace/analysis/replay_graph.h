/*
 * What a replay simulates. It knows nothing of MPI: lanes pass from mark to mark, and wait
 * for the marks of other lanes and of tasks, which may queue for links. Times are ns.
 */
#ifndef PTS_ANALYSIS_REPLAY_GRAPH_H
#define PTS_ANALYSIS_REPLAY_GRAPH_H

#include "analysis/slice.h"

/* An instant: so long after a mark. */
struct pts_need {
	int32_t mark;
	float delay;
};

struct pts_needs {
	int32_t first, end;
};

/* Its mark is when its needs are met and, if it has a link, its bytes have passed. */
struct pts_task {
	int32_t links[2]; /* PTS_NOWHERE for none; the second only with the first. */
	float service;	  /* For how long it occupies them. */
	float burst;	  /* So much service that a link has saved up takes no time. */
	bool is_optional; /* It is the first to be given up, should all lanes be stuck. */
};

/*
 * Each lane has a mark for its start, one for the entry of each step, and one for its end. The
 * tasks' marks follow. All zeros is an empty graph.
 */
struct pts_graph {
	PTS_ARRAY(int32_t) starts; /* By lane, and then the first task's mark. */
	PTS_ARRAY(struct pts_task) tasks;
	PTS_ARRAY(struct pts_need) needs;
	PTS_ARRAY(struct pts_needs) needs_of; /* By mark. */
	bool lacks_memory;		      /* Stays set, and voids the graph. */
};

/* A step returns at max(entry + before, its needs + lag) + after. */
struct pts_timing {
	float lead; /* From the return of the step before to the entry. */
	float before, lag, after;
};

/* Drops all tasks and needs, and lays out the marks of the slice's lanes. */
void pts_graph_reset(struct pts_graph *graph, const struct pts_slice *slice);
void pts_graph_release(struct pts_graph *graph);
/* Returns its mark. */
int32_t pts_graph_add_task(struct pts_graph *graph, struct pts_task task);
/* The needs of one mark must be added in a row. One on PTS_NOWHERE is ignored. */
void pts_graph_add_need(struct pts_graph *graph, int32_t mark, struct pts_need need);
/* The entry of a call, which may be unknown or in another slice. */
struct pts_need pts_graph_entry(const struct pts_graph *graph, const struct pts_slice *slice,
				struct pts_party party);

static inline int32_t pts_graph_step(const struct pts_graph *graph, int32_t lane, int32_t step)
{
	return graph->starts.items[lane] + 1 + step;
}

static inline struct pts_need pts_need_after(struct pts_need need, double ns)
{
	return (struct pts_need){ need.mark, need.delay + (float)ns };
}

#endif
