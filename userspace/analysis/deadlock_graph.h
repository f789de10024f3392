/* A graph of who needs whom, which tells the vertices that can never go on. */
#ifndef PTS_ANALYSIS_DEADLOCK_GRAPH_H
#define PTS_ANALYSIS_DEADLOCK_GRAPH_H

#include <stdbool.h>

#include "base/array.h"

/* It stands for all that can go on, and for a vertex that there was no memory for. */
#define PTS_FREE_VERTEX 0

struct pts_need_vertex {
	bool needs_all; /* Else one is enough, and without needs it never goes on. */
	bool is_free;
	size_t unmet;
	size_t last_needer; /* 1 more than the index of an edge, or 0. */
};

struct pts_need_edge {
	size_t needer, earlier;
};

/* All zeros is an empty one. */
struct pts_need_graph {
	PTS_ARRAY(struct pts_need_vertex) vertices;
	PTS_ARRAY(struct pts_need_edge) edges;
	bool lacks_memory;
};

/* The first that is added must need all, and is PTS_FREE_VERTEX. */
size_t pts_need_graph_add(struct pts_need_graph *graph, bool needs_all);
void pts_need_graph_link(struct pts_need_graph *graph, size_t needer, size_t needed);
/* Sets is_free. False if memory was lacking, now or before. */
bool pts_need_graph_solve(struct pts_need_graph *graph);
void pts_need_graph_release(struct pts_need_graph *graph);

#endif
