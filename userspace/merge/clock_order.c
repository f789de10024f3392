/* Holds back the clocks by which something still arrives before it left. */
#include "base/progress.h"
#include "merge/clock_paths.h"
#include "merge/clock_tracks.h"

/* More than a track loses when it becomes a map. */
#define MARGIN_NS 20
#define MAX_ROUNDS 16
#define CONCESSIONS 8

/* A place on a clock's track: at or after knot. */
struct place {
	int clock, knot;
};

/* A walk along a link's transits. */
struct walk {
	const struct pts_tracks *tracks;
	struct place sender, receiver;
	double *spare; /* For each knot: the shortest transit that depends on it. */
};

/* Moves to where the clock shows time, and gives that in the root's time. */
static double go_to(const struct pts_tracks *tracks, struct place *at, double time)
{
	while (at->knot > 0 && pts_track_time(tracks, at->clock, at->knot) > time)
		at->knot--;
	while (at->knot < tracks->knots - 2 &&
	       pts_track_time(tracks, at->clock, at->knot + 1) <= time)
		at->knot++;

	const struct pts_lead *lead = &pts_track(tracks, at->clock)[at->knot];
	double from = pts_track_time(tracks, at->clock, at->knot);
	double to = pts_track_time(tracks, at->clock, at->knot + 1);
	double share = fmin(fmax((time - from) / (to - from), 0), 1);

	return time - lead[0].chosen - share * (lead[1].chosen - lead[0].chosen);
}

static double spare_time(struct walk *walk, struct pts_transit transit)
{
	return go_to(walk->tracks, &walk->receiver, transit.time + transit.delay) -
	       go_to(walk->tracks, &walk->sender, transit.time) - MARGIN_NS;
}

/* What the link dropped between two transits lies above their chord, and tracks bend at knots. */
static void measure_chord(struct walk *walk, struct pts_transit a, struct pts_transit b)
{
	for (int k = walk->sender.knot; k < walk->tracks->knots; k++) {
		double time = pts_track_time(walk->tracks, walk->sender.clock, k);
		double share = (time - a.time) / (b.time - a.time);
		const struct pts_transit chord = { time, a.delay + share * (b.delay - a.delay) };

		if (share >= 1)
			break;
		if (share > 0)
			walk->spare[k] = fmin(walk->spare[k], spare_time(walk, chord));
	}
}

static void measure_link(const struct pts_tracks *tracks, const struct pts_clock_link *link,
			 double *spare)
{
	struct walk walk = {
		tracks, { link->ends[PTS_WAY_OUT] }, { link->ends[PTS_WAY_IN] }, spare
	};

	for (int k = 0; k < tracks->knots; k++)
		spare[k] = INFINITY;
	PTS_EACH(transit, &link->transits) {
		if (transit > link->transits.items && pts_link_pools(link, transit[-1], *transit))
			measure_chord(&walk, transit[-1], *transit);

		double time = spare_time(&walk, *transit);

		for (int k = walk.sender.knot; k <= walk.sender.knot + 1; k++)
			spare[k] = fmin(spare[k], time);
	}
}

/*
 * spares has a row of knots for each link. If no order fits, as where a drift turns sharply, the
 * links share the disorder. Returns whether any transit ran backwards.
 */
static bool order_knot(struct pts_tracks *tracks, const double *spares, int knot)
{
	struct pts_clock_graph *graph = tracks->graph;
	const struct pts_vertex *vertices = graph->vertices;
	double worst = 0;

	pts_progress_add(0);
	spares += knot;
	PTS_TABLE_EACH(struct pts_clock_link, link, &graph->links) {
		link->lead = *spares;
		spares += tracks->knots;
		if (vertices[link->ends[0]].group == vertices[link->ends[1]].group)
			worst = fmax(worst, -link->lead);
	}
	if (worst < 1)
		return false;
	for (int tries = 0; !pts_clock_paths_from_any(graph); tries++) {
		if (tries == CONCESSIONS)
			return true;
		PTS_TABLE_EACH(struct pts_clock_link, link, &graph->links)
			link->lead += worst / CONCESSIONS;
	}
	for (int i = 0; i < graph->count; i++)
		pts_track(tracks, i)[knot].chosen +=
			vertices[i].distance - vertices[vertices[i].group].distance;
	return true;
}

static bool order_within_groups(struct pts_tracks *tracks)
{
	const struct pts_table *links = &tracks->graph->links;
	const size_t knots = tracks->knots;
	PTS_AUTO(memory)
	double *spares = calloc(pts_table_count(links) + 1, knots * sizeof(*spares));
	bool moved = spares;

	for (int round = 0; moved && round < MAX_ROUNDS; round++) {
		size_t row = 0;

		PTS_TABLE_EACH(struct pts_clock_link, link, links)
			measure_link(tracks, link, &spares[row++ * knots]);
		moved = false;
		for (int k = 0; k < tracks->knots; k++)
			moved |= order_knot(tracks, spares, k);
	}
	return spares;
}

static double *delay_of(const struct pts_clock_graph *graph, int clock)
{
	return &graph->vertices[graph->vertices[clock].group].delay;
}

/* One-way traffic shows no drift for certain, so a group is delayed as a whole, by a constant. */
static void order_groups(const struct pts_tracks *tracks)
{
	const struct pts_clock_graph *graph = tracks->graph;
	double spare[PTS_MAX_KNOTS] = { 0 };

	for (int i = 0; i < graph->count; i++) {
		PTS_EACH_LINK(link, graph, graph->order[i], PTS_WAY_OUT) {
			const double *sender = delay_of(graph, link->ends[PTS_WAY_OUT]);
			double *receiver = delay_of(graph, link->ends[PTS_WAY_IN]);

			if (sender == receiver)
				continue;
			measure_link(tracks, link, spare);
			for (int k = 0; k < tracks->knots; k++)
				*receiver = fmax(*receiver, *sender - spare[k]);
		}
	}
}

/* The reference defines job time: where it would be delayed, the others go ahead instead. */
static void spread_delays(struct pts_clock_graph *graph)
{
	const struct pts_vertex reference = graph->vertices[graph->reference];

	for (int i = 0; i < graph->count; i++)
		graph->vertices[i].delay = *delay_of(graph, i);
	for (int i = 0; i < graph->count; i++)
		if (graph->vertices[i].part == reference.part)
			graph->vertices[i].delay -= reference.delay;
}

bool pts_tracks_restore_order(struct pts_tracks *tracks)
{
	if (!order_within_groups(tracks))
		return false;
	order_groups(tracks);
	spread_delays(tracks->graph);
	return true;
}
