#include "analysis/deadlock_graph.h"

#include "base/cleanup.h"

size_t pts_need_graph_add(struct pts_need_graph *graph, bool needs_all)
{
	struct pts_need_vertex *vertex = PTS_PUSH(&graph->vertices);

	if (!vertex) {
		graph->lacks_memory = true;
		return PTS_FREE_VERTEX;
	}
	*vertex = (struct pts_need_vertex){ .needs_all = needs_all, .unmet = !needs_all };
	return graph->vertices.count - 1;
}

void pts_need_graph_link(struct pts_need_graph *graph, size_t needer, size_t needed)
{
	struct pts_need_edge *edge = graph->lacks_memory ? NULL : PTS_PUSH(&graph->edges);
	struct pts_need_vertex *vertices = graph->vertices.items;

	if (!edge) {
		graph->lacks_memory = true;
		return;
	}
	*edge = (struct pts_need_edge){ needer, vertices[needed].last_needer };
	vertices[needed].last_needer = graph->edges.count;
	vertices[needer].unmet += vertices[needer].needs_all;
}

bool pts_need_graph_solve(struct pts_need_graph *graph)
{
	PTS_AUTO(memory) size_t *freed = calloc(graph->vertices.count + 1, sizeof(*freed));
	struct pts_need_vertex *vertices = graph->vertices.items;
	size_t count = 0;

	if (!freed || graph->lacks_memory)
		return false;
	for (size_t i = 0; i < graph->vertices.count; i++)
		if (!vertices[i].unmet)
			freed[count++] = i;
	while (count) {
		struct pts_need_vertex *vertex = &vertices[freed[--count]];

		vertex->is_free = true;
		for (size_t at = vertex->last_needer; at; at = graph->edges.items[at - 1].earlier) {
			size_t needer = graph->edges.items[at - 1].needer;

			if (vertices[needer].unmet && !--vertices[needer].unmet)
				freed[count++] = needer;
		}
	}
	return true;
}

void pts_need_graph_release(struct pts_need_graph *graph)
{
	free(graph->vertices.items);
	free(graph->edges.items);
}
