#include "merge/clock_graph.h"

#include "base/clock.h"

/* With all-to-all traffic, a link for every pair would be quadratic. A few bound as tightly. */
#define ENOUGH_LINKS 8
#define MAX_TRANSITS 2048
/* With many nodes a link keeps fewer, so that all together take about 128 MiB at most. */
#define MIN_TRANSITS 64
#define ALL_TRANSITS (1 << 23)
#define FIRST_STRETCH_NS PTS_NS_PER_MS

bool pts_clock_graph_init(struct pts_clock_graph *graph, int count, int reference)
{
	*graph =
		(struct pts_clock_graph){ count, reference, calloc(count, sizeof(*graph->vertices)),
					  calloc(count, sizeof(*graph->order)),
					  calloc(count, sizeof(*graph->queue)) };
	if (!graph->vertices || !graph->order || !graph->queue)
		return false;
	graph->enough_links = ENOUGH_LINKS;
	graph->max_transits = MAX_TRANSITS;
	while (graph->max_transits > MIN_TRANSITS &&
	       graph->max_transits * count * 2 * ENOUGH_LINKS > ALL_TRANSITS)
		graph->max_transits /= 2;
	for (int i = 0; i < count; i++)
		graph->vertices[i].part = i;
	return true;
}

void pts_clock_graph_release(struct pts_clock_graph *graph)
{
	PTS_TABLE_EACH(struct pts_clock_link, link, &graph->links)
		free(link->transits.items);
	pts_table_clear(&graph->links);
	free(graph->vertices);
	free(graph->order);
	free(graph->queue);
}

static int part_of(struct pts_clock_graph *graph, int clock)
{
	struct pts_vertex *vertices = graph->vertices;

	while (vertices[clock].part != clock)
		clock = vertices[clock].part = vertices[vertices[clock].part].part;
	return clock;
}

static struct pts_clock_link *find_link(const struct pts_clock_graph *graph, int from, int to)
{
	const int ends[] = { from, to };

	return pts_table_find(&graph->links, ends, sizeof(ends));
}

bool pts_clock_graph_lacks_links(struct pts_clock_graph *graph, int clock)
{
	return graph->vertices[clock].degree[PTS_WAY_OUT] < graph->enough_links ||
	       part_of(graph, clock) != part_of(graph, graph->reference);
}

static bool wants_link(struct pts_clock_graph *graph, int from, int to)
{
	if (from == graph->reference || to == graph->reference ||
	    graph->vertices[from].degree[PTS_WAY_OUT] < graph->enough_links ||
	    graph->vertices[to].degree[PTS_WAY_IN] < graph->enough_links ||
	    part_of(graph, from) != part_of(graph, to))
		return true;

	const struct pts_clock_link *reverse = find_link(graph, to, from);

	return reverse && reverse->joins;
}

static struct pts_clock_link *add_link(struct pts_clock_graph *graph, int from, int to)
{
	const int ends[] = { from, to }, a = part_of(graph, from), b = part_of(graph, to);
	struct pts_clock_link *link =
		pts_table_obtain(&graph->links, ends, sizeof(ends), sizeof(*link), NULL);

	if (!link)
		return NULL;
	*link = (struct pts_clock_link){ { from, to },
					 .stretch_ns = FIRST_STRETCH_NS,
					 .joins = a != b };
	graph->vertices[pts_max(a, b)].part = pts_min(a, b);
	for (int way = PTS_WAY_OUT; way <= PTS_WAY_IN; way++) {
		struct pts_vertex *vertex = &graph->vertices[ends[way]];

		link->next[way] = vertex->links[way];
		vertex->links[way] = link;
		vertex->degree[way]++;
	}
	return link;
}

/* Whether, within one stretch, the middle one of three says nothing that the others do not. */
static bool is_redundant(const struct pts_clock_link *link, struct pts_transit a,
			 struct pts_transit b, struct pts_transit c)
{
	return a.time <= b.time && b.time <= c.time &&
	       (b.delay - a.delay) * (c.time - a.time) >= (c.delay - a.delay) * (b.time - a.time) &&
	       b.delay >= fmin(a.delay, c.delay) && pts_link_pools(link, a, c);
}

/* Puts a transit after the first count of the link, and returns their new number. */
static size_t extend_hull(struct pts_clock_link *link, size_t count, struct pts_transit transit)
{
	struct pts_transit *kept = link->transits.items;

	while (count >= 2 && is_redundant(link, kept[count - 2], kept[count - 1], transit))
		count--;
	kept[count] = transit;
	return count + 1;
}

static int compare_transits(const void *left, const void *right)
{
	const struct pts_transit *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (a->delay > b->delay) - (a->delay < b->delay);
}

/* The ranks of a node do not send in one order of time. */
static void sort_hull(struct pts_clock_link *link)
{
	size_t count = 0;

	qsort(link->transits.items, link->transits.count, sizeof(struct pts_transit),
	      compare_transits);
	PTS_EACH(transit, &link->transits)
		if (!count || transit->time > link->transits.items[count - 1].time)
			count = extend_hull(link, count, *transit);
	link->transits.count = count;
}

static void make_room(struct pts_clock_link *link, size_t most)
{
	struct pts_transit *kept = link->transits.items;

	for (sort_hull(link); link->transits.count > most / 2; sort_hull(link)) {
		if (link->stretch_ns <= kept[link->transits.count - 1].time - kept[0].time) {
			link->stretch_ns *= 2;
			continue;
		}
		/* They all lie on one curve. Any of them can go: the bounds only widen. */
		link->transits.count /= 2;
		for (size_t i = 0; i < link->transits.count; i++)
			kept[i] = kept[2 * i];
	}
}

bool pts_clock_graph_add(struct pts_clock_graph *graph, int from, int64_t left_ns, int to,
			 int64_t arrived_ns)
{
	if (from == to)
		return true;

	struct pts_clock_link *link = find_link(graph, from, to);

	if (!link && !wants_link(graph, from, to))
		return true;
	link = link ?: add_link(graph, from, to);
	if (link && link->transits.items && link->transits.count == graph->max_transits)
		make_room(link, graph->max_transits);
	if (!link || !PTS_PUSH(&link->transits))
		return false;

	const struct pts_transit transit = { (double)left_ns, (double)(arrived_ns - left_ns) };

	link->transits.count = extend_hull(link, link->transits.count - 1, transit);
	return true;
}

/* A depth-first search, on a stack of its own since a chain of nodes may be long. */
struct search {
	struct pts_clock_graph *graph;
	struct step {
		int clock;
		const struct pts_clock_link *link; /* The next to follow. */
	} * path;
	int *finished; /* The clocks, as the search is done with them. */
	int finished_count;
};

enum {
	UNSEEN = -2,
	UNGROUPED
};

/* Changes group from mark to label in all clocks that start leads to, by links of one way. */
static void relabel(struct search *search, int start, enum pts_way way, int mark, int label)
{
	struct pts_vertex *vertices = search->graph->vertices;
	int depth = 0;

	if (vertices[start].group != mark)
		return;
	vertices[start].group = label;
	search->path[0] = (struct step){ start, vertices[start].links[way] };
	while (depth >= 0) {
		struct step *step = &search->path[depth];

		if (!step->link) {
			search->finished[search->finished_count++] = step->clock;
			depth--;
			continue;
		}
		int next = step->link->ends[!way];

		step->link = step->link->next[way];
		if (vertices[next].group == mark) {
			vertices[next].group = label;
			search->path[++depth] = (struct step){ next, vertices[next].links[way] };
		}
	}
}

/* Groups are the strongly connected components, found as Kosaraju does. */
bool pts_clock_graph_close(struct pts_clock_graph *graph)
{
	PTS_AUTO(memory) struct step *path = calloc(graph->count, sizeof(*path));
	struct search search = { graph, path, graph->queue };

	if (!path)
		return false;
	PTS_TABLE_EACH(struct pts_clock_link, link, &graph->links)
		sort_hull(link);
	for (int i = 0; i < graph->count; i++) {
		graph->vertices[i].part = part_of(graph, i);
		graph->vertices[i].group = UNSEEN;
	}
	/* The first clock of a group that is met becomes its root. */
	relabel(&search, graph->reference, PTS_WAY_OUT, UNSEEN, UNGROUPED);
	for (int i = 0; i < graph->count; i++)
		relabel(&search, i, PTS_WAY_OUT, UNSEEN, UNGROUPED);
	search = (struct search){ graph, path, graph->order };
	for (int i = graph->count; i--;)
		relabel(&search, graph->queue[i], PTS_WAY_IN, UNGROUPED, graph->queue[i]);
	return true;
}
