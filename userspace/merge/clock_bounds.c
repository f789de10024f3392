/* A link bounds one clock's lead over another, and bounds add up along paths: the shortest wins. */
#include <math.h>

#include "merge/clock_tracks.h"

/* Transits on each side of an instant that are tried. */
#define NEIGHBOURS 32
/* Paths settle far sooner, unless a cycle is negative. Any path gives a sound bound. */
#define MAX_VISITS 64
#define NO_BOUND_NS 1e15

struct visit {
	double distance;
	int count;
	bool queued;
};

struct paths {
	const struct pts_clock_graph *graph;
	struct visit *visits;
	int *queue;
	double slack;
};

static size_t first_after(const struct pts_link *link, double time)
{
	size_t low = 0, high = link->transits.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (link->transits.items[middle].time > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Between two transits the lead stays under their chord, but for what wander can add. */
static double bound_between(const struct pts_tracks *tracks, const struct pts_transit *before,
			    const struct pts_transit *after, double time)
{
	double a = time - before->time, b = after->time - time;

	return (before->delay * b + after->delay * a + tracks->wander * a * b) / (a + b);
}

static double bound_link(const struct pts_tracks *tracks, const struct pts_link *link, double time)
{
	const struct pts_transit *all = link->transits.items;
	const int64_t split = first_after(link, time), from = pts_max(split - NEIGHBOURS, 0);
	const int64_t to = pts_min(split + NEIGHBOURS, link->transits.count);
	double alone = INFINITY, paired = INFINITY;
	int64_t pair[] = { split - 1, split };

	for (int64_t i = from; i < to; i++)
		alone = fmin(alone, all[i].delay + tracks->drift * fabs(all[i].time - time));
	/* Each end of the chord in turn moves to where it does best. */
	for (bool moved = from < split && split < to; moved;) {
		moved = false;
		for (int64_t i = from; i < to; i++) {
			int side = i >= split;
			double bound = bound_between(tracks, &all[side ? pair[0] : i],
						     &all[side ? i : pair[1]], time);

			if (bound < paired) {
				paired = bound;
				pair[side] = i;
				moved = true;
			}
		}
	}
	return fmin(alone, paired);
}

/* The distances from each root to the clocks of its group, or back. Bellman-Ford, with a queue. */
static void find_paths(struct paths *paths, enum pts_way way)
{
	const struct pts_clock_graph *graph = paths->graph;
	size_t head = 0, tail = 0;

	for (int i = 0; i < graph->count; i++) {
		bool is_root = graph->vertices[i].group == i;

		paths->visits[i] = (struct visit){ is_root ? 0 : INFINITY, .queued = is_root };
		if (is_root)
			paths->queue[tail++] = i;
	}
	while (head < tail) {
		int clock = paths->queue[head++ % graph->count];

		paths->visits[clock].queued = false;
		PTS_EACH_LINK(link, graph, clock, way) {
			struct visit *next = &paths->visits[link->ends[!way]];
			double distance = paths->visits[clock].distance + link->lead + paths->slack;

			if (distance >= next->distance)
				continue;
			next->distance = distance;
			if (!next->queued && next->count++ < MAX_VISITS) {
				next->queued = true;
				paths->queue[tail++ % graph->count] = link->ends[!way];
			}
		}
	}
}

static bool bound_knot(struct pts_tracks *tracks, struct paths *paths, int knot)
{
	const struct pts_clock_graph *graph = tracks->graph;
	bool consistent = true;

	PTS_TABLE_EACH(struct pts_link, link, &graph->links) {
		int from = link->ends[PTS_WAY_OUT], to = link->ends[PTS_WAY_IN];

		link->lead = graph->vertices[from].group == graph->vertices[to].group
				     ? bound_link(tracks, link, pts_track_time(tracks, from, knot))
				     : INFINITY;
	}
	find_paths(paths, PTS_WAY_OUT);
	for (int i = 0; i < graph->count; i++)
		pts_track(tracks, i)[knot].most = paths->visits[i].distance;
	find_paths(paths, PTS_WAY_IN);
	for (int i = 0; i < graph->count; i++) {
		struct pts_lead *lead = &pts_track(tracks, i)[knot];

		lead->least = -paths->visits[i].distance;
		consistent &= lead->least <= lead->most;
	}
	for (int i = 0; !consistent && i < graph->count; i++) {
		pts_track(tracks, i)[knot].least = -NO_BOUND_NS;
		pts_track(tracks, i)[knot].most = NO_BOUND_NS;
	}
	return consistent;
}

int pts_tracks_bound(struct pts_tracks *tracks, double slack)
{
	PTS_AUTO(memory) struct visit *visits = calloc(tracks->graph->count, sizeof(*visits));
	PTS_AUTO(memory) int *queue = calloc(tracks->graph->count, sizeof(*queue));
	struct paths paths = { tracks->graph, visits, queue, slack };
	bool consistent = true;

	if (!visits || !queue)
		return -ENOMEM;
	for (int knot = 0; knot < tracks->knots; knot++)
		consistent &= bound_knot(tracks, &paths, knot);
	return consistent;
}
