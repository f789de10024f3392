/* A link bounds one clock's lead over another, and bounds add up along paths: the shortest wins. */
#include <math.h>

#include "base/parallel.h"
#include "base/progress.h"
#include "merge/clock_paths.h"
#include "merge/clock_tracks.h"

/* Transits on each side of an instant that are tried. */
#define NEIGHBOURS 32
#define ROUGH_NEIGHBOURS 6
#define NO_BOUND_NS 1e15

struct pass {
	const struct pts_tracks *tracks;
	int neighbours;
};

static size_t first_after(const struct pts_clock_link *link, double time)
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

static double bound_link(const struct pts_tracks *tracks, const struct pts_clock_link *link,
			 double time, int neighbours)
{
	const struct pts_transit *all = link->transits.items;
	const int64_t split = first_after(link, time), from = pts_max(split - neighbours, 0);
	const int64_t to = pts_min(split + neighbours, link->transits.count);
	double alone = INFINITY, paired = INFINITY;
	int64_t pair[] = { split - 1, split };

	for (int64_t i = from; i < to; i++) {
		double bound = all[i].delay + tracks->drift * fabs(all[i].time - time);

		alone = bound < alone ? bound : alone; /* fmin() is a call. */
	}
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

static void bound_link_at_knots(void *context, size_t index)
{
	const struct pass *pass = context;
	const struct pts_tracks *tracks = pass->tracks;
	const struct pts_clock_link *link = tracks->links[index];

	for (int knot = 0; knot < tracks->knots; knot++)
		tracks->link_leads[index * tracks->knots + knot] = bound_link(
			tracks, link, pts_track_time(tracks, link->ends[PTS_WAY_OUT], knot),
			pass->neighbours);
}

static bool bound_knot(struct pts_tracks *tracks, int knot, double slack)
{
	struct pts_clock_graph *graph = tracks->graph;
	bool consistent = true;
	size_t index = 0;

	PTS_TABLE_EACH(struct pts_clock_link, link, &graph->links)
		link->lead = tracks->link_leads[index++ * tracks->knots + knot] + slack;
	pts_progress_add(0);
	pts_clock_paths_find(graph, PTS_WAY_OUT);
	for (int i = 0; i < graph->count; i++)
		pts_track(tracks, i)[knot].most = graph->vertices[i].distance;
	pts_clock_paths_find(graph, PTS_WAY_IN);
	for (int i = 0; i < graph->count; i++) {
		struct pts_lead *lead = &pts_track(tracks, i)[knot];

		lead->least = -graph->vertices[i].distance;
		consistent &= lead->least <= lead->most;
	}
	for (int i = 0; !consistent && i < graph->count; i++) {
		pts_track(tracks, i)[knot].least = -NO_BOUND_NS;
		pts_track(tracks, i)[knot].most = NO_BOUND_NS;
	}
	return consistent;
}

bool pts_tracks_bound(struct pts_tracks *tracks, double slack, bool is_final)
{
	struct pass pass = { tracks, is_final ? NEIGHBOURS : ROUGH_NEIGHBOURS };
	bool consistent = true;
	size_t count = 0;

	PTS_TABLE_EACH(struct pts_clock_link, link, &tracks->graph->links)
		tracks->links[count++] = link;
	pts_parallel_for(count, bound_link_at_knots, &pass);
	for (int knot = 0; knot < tracks->knots; knot++)
		consistent &= bound_knot(tracks, knot, slack);
	return consistent;
}
