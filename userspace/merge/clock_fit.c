/* Chooses each clock's course within its bounds: as straight as they allow. */
#include <math.h>

#include "base/clock.h"
#include "merge/clock_tracks.h"

/* A knot is tight if its bounds are at most this many times as far apart as the closest. */
#define TIGHT 3
/* Wall clocks are commonly better than bounds that are this far apart. */
#define LOOSE_NS PTS_NS_PER_MS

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

void pts_tracks_choose(struct pts_tracks *tracks, bool may_keep_guess)
{
	for (int clock = 0; clock < tracks->graph->count; clock++) {
		if (tracks->graph->vertices[clock].group == clock)
			continue;
		const struct fit fit = survey(tracks, clock);

		narrow_beyond(&fit, fit.first, fit.last, tracks->wander * tracks->step);
		narrow_beyond(&fit, fit.last, fit.first, tracks->wander * tracks->step);
		if (!may_keep_guess || !keep_first_guess(&fit))
			choose(&fit);
	}
}
