/* Bellman-Ford, with a queue: lengths may be negative. */
#include "merge/clock_paths.h"

#define MAX_VISITS 64

bool pts_clock_paths_find(struct pts_clock_graph *graph, enum pts_way way, bool from_any)
{
	struct pts_vertex *vertices = graph->vertices;
	size_t head = 0, tail = 0;
	bool settled = true;

	for (int i = 0; i < graph->count; i++) {
		vertices[i].queued = from_any || vertices[i].group == i;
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
			settled &= next->queued;
			if (next->queued)
				graph->queue[tail++ % graph->count] = link->ends[!way];
		}
	}
	return settled;
}
