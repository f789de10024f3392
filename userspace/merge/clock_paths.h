/* Shortest paths within the groups of a closed graph. A link's length is its lead. */
#ifndef PTS_MERGE_CLOCK_PATHS_H
#define PTS_MERGE_CLOCK_PATHS_H

#include "merge/clock_graph.h"

/*
 * Sets each vertex's distance from the root of its group, or with PTS_WAY_IN to it. If they do not
 * settle, as with a negative cycle, each is still the length of some path.
 */
void pts_clock_paths_find(struct pts_clock_graph *graph, enum pts_way way);
/* The same from whichever clock gives the least. False if they did not settle. */
bool pts_clock_paths_from_any(struct pts_clock_graph *graph);

#endif
