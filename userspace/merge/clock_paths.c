/* Bellman-Ford, since lengths may be negative. */
#include "merge/clock_paths.h"

#define MAX_VISITS 64

void pts_clock_paths_find(struct pts_clock_graph *graph, enum pts_way way)
{
	struct pts_vertex *vertices = graph->vertices;
	size_t head = 0, tail = 0;

	for (int i = 0; i < graph->count; i++) {
		vertices[i].queued = vertices[i].group == i;
		vertices[i].distance = vertices[i].queued ? 0 : INFINITY;
		vertices[i].visits = 0;
		if (vertices[i].queued)
			graph->queue[tail++] = i;
	}
	while (head < tail) {
		const int clock = graph->queue[head++ % graph->count];

		vertices[clock].queued = false;
		PTS_EACH_LINK(link, graph, clock, way) {
			struct pts_vertex *next = &vertices[link->ends[!way]];
			double distance = vertices[clock].distance + link->lead;

			if (next->group != vertices[clock].group || distance >= next->distance)
				continue;
			next->distance = distance;
			if (next->queued)
				continue;
			next->queued = next->visits++ < MAX_VISITS;
			if (next->queued)
				graph->queue[tail++ % graph->count] = link->ends[!way];
		}
	}
}

/* Follows the links of the clocks that are queued. Returns whether any distance fell. */
static bool sweep(struct pts_clock_graph *graph, bool backwards)
{
	struct pts_vertex *vertices = graph->vertices;
	bool fell = false;

	for (int i = 0; i < graph->count; i++) {
		const int clock = graph->order[backwards ? graph->count - 1 - i : i];

		if (!vertices[clock].queued)
			continue;
		vertices[clock].queued = false;
		PTS_EACH_LINK(link, graph, clock, PTS_WAY_OUT) {
			struct pts_vertex *next = &vertices[link->ends[PTS_WAY_IN]];
			double distance = vertices[clock].distance + link->lead;

			if (next->group != vertices[clock].group || distance >= next->distance)
				continue;
			next->distance = distance;
			next->parent = clock;
			next->queued = fell = true;
		}
	}
	return fell;
}

/* Only a cycle of negative length can make a clock its own ancestor. */
static bool parents_form_a_cycle(struct pts_clock_graph *graph)
{
	struct pts_vertex *vertices = graph->vertices;
	int *reached_from = memset(graph->queue, -1, graph->count * sizeof(*graph->queue));

	for (int start = 0; start < graph->count; start++) {
		int clock = start;

		for (; clock >= 0 && reached_from[clock] < 0; clock = vertices[clock].parent)
			reached_from[clock] = start;
		if (clock >= 0 && reached_from[clock] == start)
			return true;
	}
	return false;
}

/* With every clock a start, a queue would carry a change along a chain by one link for each pass.
 */
bool pts_clock_paths_from_any(struct pts_clock_graph *graph)
{
	for (int i = 0; i < graph->count; i++) {
		graph->vertices[i].queued = true;
		graph->vertices[i].distance = 0;
		graph->vertices[i].parent = -1;
	}
	for (int visits = 0; visits < MAX_VISITS; visits++) {
		if (!sweep(graph, false) || !sweep(graph, true))
			return true;
		if (parents_form_a_cycle(graph))
			break;
	}
	return false;
}
