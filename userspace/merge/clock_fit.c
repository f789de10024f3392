/* Chooses each clock's course within its bounds: as straight as they allow, and in causal order. */
#include <math.h>

#include "base/clock.h"
#include "merge/clock_tracks.h"

/* A knot is tight if its bounds are at most this many times as far apart as the closest. */
#define TIGHT 3
/* Wall clocks are commonly better than bounds that are this far apart. */
#define LOOSE_NS PTS_NS_PER_MS
#define MAX_ORDER_ROUNDS 32
#define ORDER_MARGIN_NS 100
/* What a track may lose when it becomes a map. */
#define ROUNDING_NS 20

struct fit {
	struct pts_lead *leads;
	int knots;
	double narrowest;
	int first, last; /* Of the tight knots. */
};

static double width(const struct pts_lead *lead)
{
	return lead->most - lead->least;
}

static double middle(const struct pts_lead *lead)
{
	return (lead->least + lead->most) / 2;
}

/* The value nearest to wanted that keeps a margin from both bounds. */
static double within(const struct pts_lead *lead, double wanted, double margin)
{
	margin = fmin(margin, width(lead) / 2);
	return fmin(fmax(wanted, lead->least + margin), lead->most - margin);
}

static struct fit survey(const struct pts_tracks *tracks, int clock)
{
	struct fit fit = { pts_track(tracks, clock), tracks->knots, INFINITY, .first = -1 };

	for (int k = 0; k < fit.knots; k++)
		fit.narrowest = fmin(fit.narrowest, width(&fit.leads[k]));
	for (int k = 0; k < fit.knots; k++) {
		if (width(&fit.leads[k]) > TIGHT * fit.narrowest)
			continue;
		fit.first = fit.first < 0 ? k : fit.first;
		fit.last = k;
	}
	return fit;
}

/* From the tight knot near to the end of the run, the drift stays close to that from far to near.
 */
static void narrow_beyond(const struct fit *fit, int far, int near, double wander_per_knot)
{
	struct pts_lead *leads = fit->leads;
	const int span = abs(near - far), way = near > far ? 1 : -1;

	if (!span)
		return;

	const double most_gain = (leads[near].most - leads[far].least) / span + wander_per_knot;
	const double least_gain = (leads[near].least - leads[far].most) / span - wander_per_knot;

	for (int k = near + way; k >= 0 && k < fit->knots; k += way) {
		double most = fmin(leads[k].most, leads[k - way].most + most_gain);
		double least = fmax(leads[k].least, leads[k - way].least + least_gain);

		/* The drift did change, and what was seen of that stands. */
		if (most < least)
			return;
		leads[k].most = most;
		leads[k].least = least;
	}
}

/* Joins two chosen knots by a line, which bends only where it comes too near a bound. */
static void draw(const struct fit *fit, int from, int to)
{
	struct pts_lead *leads = fit->leads;
	int ends[PTS_MAX_KNOTS] = { to };

	for (int depth = 0; depth >= 0;) {
		const int end = ends[depth];
		double slope = (leads[end].chosen - leads[from].chosen) / pts_max(end - from, 1);
		double worst = 0;
		int bend = 0;

		for (int k = from + 1; k < end; k++) {
			double line = leads[k].chosen = leads[from].chosen + slope * (k - from);
			double miss = fabs(within(&leads[k], line, fit->narrowest / 4) - line);

			if (miss > worst) {
				worst = miss;
				bend = k;
			}
		}
		if (bend) {
			leads[bend].chosen =
				within(&leads[bend], leads[bend].chosen, fit->narrowest / 2);
			ends[++depth] = bend;
		} else {
			from = ends[depth--];
		}
	}
}

/* If one node always waits for another, the truth is at one bound and the middle is a bad guess. */
static bool keep_first_guess(const struct fit *fit)
{
	if (fit->narrowest < LOOSE_NS)
		return false;
	for (int k = 0; k < fit->knots; k++)
		if (fabs(within(&fit->leads[k], 0, 0)) > fit->narrowest / 4)
			return false;
	for (int k = 0; k < fit->knots; k++)
		fit->leads[k].chosen = within(&fit->leads[k], 0, 0);
	return true;
}

static void choose(const struct fit *fit)
{
	struct pts_lead *leads = fit->leads, *first = &leads[fit->first], *last = &leads[fit->last];
	const int end = fit->knots - 1;
	double slope = 0;

	first->chosen = middle(first);
	last->chosen = middle(last);
	if (first->most < last->least || last->most < first->least)
		slope = (last->chosen - first->chosen) / (fit->last - fit->first);
	leads[0].chosen = within(&leads[0], first->chosen - slope * fit->first, fit->narrowest / 2);
	leads[end].chosen =
		within(&leads[end], last->chosen + slope * (end - fit->last), fit->narrowest / 2);
	draw(fit, 0, fit->first);
	draw(fit, fit->first, fit->last);
	draw(fit, fit->last, end);
}

void pts_tracks_choose(struct pts_tracks *tracks)
{
	for (int clock = 0; clock < tracks->graph->count; clock++) {
		if (tracks->graph->vertices[clock].group == clock)
			continue;
		const struct fit fit = survey(tracks, clock);

		narrow_beyond(&fit, fit.first, fit.last, tracks->wander * tracks->step);
		narrow_beyond(&fit, fit.last, fit.first, tracks->wander * tracks->step);
		if (!keep_first_guess(&fit))
			choose(&fit);
	}
}

/* A place on a clock's track: share of the way from knot to the next. */
struct place {
	int clock, knot;
	double share;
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

	at->share = fmin(fmax((time - from) / (to - from), 0), 1);
	return time - lead[0].chosen - at->share * (lead[1].chosen - lead[0].chosen);
}

/* Makes a place later, by the least change of its knots. That fades as fast as a clock can drift.
 */
static void hold_back(struct pts_tracks *tracks, struct place at, double amount)
{
	struct pts_lead *leads = pts_track(tracks, at.clock);
	const double norm = at.share * at.share + (1 - at.share) * (1 - at.share);
	const double limit = tracks->drift * tracks->step;

	double *first = &leads[at.knot].chosen, *second = &leads[at.knot + 1].chosen;

	*first -= amount * (1 - at.share) / norm;
	*second -= amount * at.share / norm;
	*first = fmin(*first, *second + limit);
	*second = fmin(*second, *first + limit);
	for (int k = at.knot - 1; k >= 0 && leads[k].chosen > leads[k + 1].chosen + limit; k--)
		leads[k].chosen = leads[k + 1].chosen + limit;
	for (int k = at.knot + 2;
	     k < tracks->knots && leads[k].chosen > leads[k - 1].chosen + limit; k++)
		leads[k].chosen = leads[k - 1].chosen + limit;
}

/* A walk along a link's transits. */
struct walk {
	struct pts_tracks *tracks;
	struct place sender, receiver;
	bool moved;
};

static void order_transit(struct walk *walk, struct pts_transit transit)
{
	double sent = go_to(walk->tracks, &walk->sender, transit.time);
	double arrival = go_to(walk->tracks, &walk->receiver, transit.time + transit.delay);

	if (arrival < sent + ROUNDING_NS) {
		hold_back(walk->tracks, walk->receiver, sent - arrival + ORDER_MARGIN_NS);
		walk->moved = true;
	}
}

/* What the link dropped between two transits lies above their chord, and tracks bend at knots. */
static void order_between(struct walk *walk, struct pts_transit a, struct pts_transit b)
{
	for (int k = walk->sender.knot + 1; k < walk->tracks->knots; k++) {
		double time = pts_track_time(walk->tracks, walk->sender.clock, k);
		double share = (time - a.time) / (b.time - a.time);

		if (share >= 1)
			break;
		if (share > 0)
			order_transit(walk, (struct pts_transit){
						    time, a.delay + share * (b.delay - a.delay) });
	}
}

static bool order_link(struct pts_tracks *tracks, const struct pts_link *link)
{
	struct walk walk = { tracks, { link->ends[PTS_WAY_OUT] }, { link->ends[PTS_WAY_IN] } };

	PTS_EACH(transit, &link->transits) {
		if (transit > link->transits.items && pts_link_pools(link, transit[-1], *transit))
			order_between(&walk, transit[-1], *transit);
		order_transit(&walk, *transit);
	}
	return walk.moved;
}

/* The reference defines job time: if it was held back, the rest of its part goes ahead instead. */
static void pin_reference(struct pts_tracks *tracks)
{
	const struct pts_clock_graph *graph = tracks->graph;

	for (int k = 0; k < tracks->knots; k++) {
		double moved = pts_track(tracks, graph->reference)[k].chosen;

		for (int clock = 0; moved != 0 && clock < graph->count; clock++)
			if (graph->vertices[clock].part == graph->vertices[graph->reference].part)
				pts_track(tracks, clock)[k].chosen -= moved;
	}
}

void pts_tracks_restore_order(struct pts_tracks *tracks)
{
	const struct pts_clock_graph *graph = tracks->graph;
	bool moved = true;

	for (int round = 0; moved && round < MAX_ORDER_ROUNDS; round++) {
		moved = false;
		for (int i = 0; i < graph->count; i++)
			PTS_EACH_LINK(link, graph, graph->order[i], PTS_WAY_OUT)
				moved |= order_link(tracks, link);
		pin_reference(tracks);
	}
}
