#include "analysis/replay_graph.h"

void pts_graph_reset(struct pts_graph *graph, const struct pts_slice *slice)
{
	size_t marks = 0;

	graph->starts.count = graph->tasks.count = graph->needs.count = graph->needs_of.count = 0;
	if (!PTS_EXTEND(&graph->starts, slice->lanes.count + 1)) {
		graph->lacks_memory = true;
		return;
	}
	for (size_t i = 0; i < slice->lanes.count; i++) {
		marks += slice->lanes.items[i].steps.count + 2;
		graph->starts.items[i + 1] = (int32_t)marks;
	}
	graph->lacks_memory |= marks > INT32_MAX || !PTS_EXTEND(&graph->needs_of, marks);
}

void pts_graph_release(struct pts_graph *graph)
{
	free(graph->starts.items);
	free(graph->tasks.items);
	free(graph->needs.items);
	free(graph->needs_of.items);
}

int32_t pts_graph_add_task(struct pts_graph *graph, struct pts_task task)
{
	struct pts_task *added = PTS_PUSH(&graph->tasks);

	if (!added || !PTS_PUSH(&graph->needs_of)) {
		graph->lacks_memory = true;
		return PTS_NOWHERE;
	}
	*added = task;
	return (int32_t)graph->needs_of.count - 1;
}

void pts_graph_add_need(struct pts_graph *graph, int32_t mark, struct pts_need need)
{
	if (need.mark == PTS_NOWHERE || graph->lacks_memory)
		return;
	struct pts_needs *needs = &graph->needs_of.items[mark];

	if (needs->first == needs->end)
		needs->first = (int32_t)graph->needs.count;
	if (graph->needs.count < graph->needs.capacity) {
		graph->needs.count++;
	} else if (!PTS_PUSH(&graph->needs)) {
		graph->lacks_memory = true;
		return;
	}
	graph->needs.items[graph->needs.count - 1] = need;
	needs->end = (int32_t)graph->needs.count;
}

/* A call in another slice keeps its recorded distance from the nearer end of its lane. */
struct pts_need pts_graph_entry(const struct pts_graph *graph, const struct pts_slice *slice,
				struct pts_party party)
{
	if (!pts_party_is_known(party))
		return (struct pts_need){ PTS_NOWHERE };
	const struct pts_lane *lane = &slice->lanes.items[party.lane];

	if (party.step != PTS_NOWHERE)
		return (struct pts_need){ pts_graph_step(graph, party.lane, party.step),
					  (float)(party.enter -
						  lane->steps.items[party.step].enter) };
	int32_t count = (int32_t)lane->steps.count;

	if (!count || party.enter < lane->steps.items[count - 1].exit)
		return (struct pts_need){ graph->starts.items[party.lane],
					  (float)(party.enter - lane->from) };
	return (struct pts_need){ pts_graph_step(graph, party.lane, count),
				  (float)(party.enter - lane->steps.items[count - 1].exit) };
}
