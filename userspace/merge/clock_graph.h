/*
 * What the job's traffic says of its clocks. If something left at time t by one clock and had
 * arrived at t + d by another, then at that instant the second led the first by d at most.
 * Times here are those of the first guess: each clock's own, plus a constant.
 */
#ifndef PTS_MERGE_CLOCK_GRAPH_H
#define PTS_MERGE_CLOCK_GRAPH_H

#include <math.h>

#include "merge/model.h"

/* Arrays of two that concern the links which leave a clock, and those which reach it. */
enum pts_way {
	PTS_WAY_OUT,
	PTS_WAY_IN
};

struct pts_transit {
	double time, delay; /* In ns: t and d. */
};

/* The traffic from one clock to another. It keeps the lower hull of each stretch of time. */
struct pts_clock_link {
	int ends[2]; /* By way: the clock that it leaves, and the one that it reaches. */
	struct pts_clock_link *next[2];		/* By way: in the lists of those clocks. */
	PTS_ARRAY(struct pts_transit) transits; /* Ascending, once the graph is closed. */
	double stretch_ns;
	bool joins;  /* It was the first to connect two parts of the graph. */
	double lead; /* Scratch: the most that the receiver can lead by, at one instant. */
};

/* Whether two transits are of one stretch, so that others between them may have been dropped. */
static inline bool pts_link_pools(const struct pts_clock_link *link, struct pts_transit a,
				  struct pts_transit b)
{
	return floor(a.time / link->stretch_ns) == floor(b.time / link->stretch_ns);
}

struct pts_vertex {
	struct pts_clock_link *links[2];
	int degree[2];
	int part;  /* Once closed: the lowest clock that any traffic connects it to. */
	int group; /* Once closed: the root of the clocks that it both reaches and is reached by. */
	double delay; /* Added to its times, so that one-way traffic arrives after it left. */
	/* Of the latest search for paths. */
	double distance;
	int visits, parent;
	bool queued;
};

/* Clocks are numbered as the first node that has them. Other nodes' vertices stay unused. */
struct pts_clock_graph {
	int count, reference; /* The reference is the root of its group. */
	struct pts_vertex *vertices;
	int *order; /* Once closed: all vertices; group by group, and links lead only to later
		       groups. */
	int *queue; /* Scratch, with room for all. */
	struct pts_table links;
	int enough_links;    /* For a clock, each way. */
	size_t max_transits; /* For a link. */
};

PTS_MUST_CHECK bool pts_clock_graph_init(struct pts_clock_graph *graph, int count, int reference);
/* A clock keeps only so many links, so the transit may be ignored. False without memory. */
PTS_MUST_CHECK bool pts_clock_graph_add(struct pts_clock_graph *graph, int from, int64_t left_ns,
					int to, int64_t arrived_ns);
/* Whether the clock sends on too few links, or none of any way connects it to the reference. */
bool pts_clock_graph_lacks_links(struct pts_clock_graph *graph, int clock);
PTS_MUST_CHECK bool pts_clock_graph_close(struct pts_clock_graph *graph);
void pts_clock_graph_release(struct pts_clock_graph *graph);

/* Adds what barriers and their like show: no member leaves before every member has come. */
PTS_MUST_CHECK int pts_clock_graph_add_collectives(struct pts_clock_graph *graph,
						   const struct pts_model *model,
						   struct pts_err *err);

/* NOLINTBEGIN(bugprone-macro-parentheses): link is a name being declared. */
#define PTS_EACH_LINK(link, graph, clock, way)                                                     \
	for (struct pts_clock_link *link = (graph)->vertices[clock].links[way]; link;              \
	     link = link->next[way])
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
