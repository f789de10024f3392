#include "analysis/waits_tally.h"

#include <string.h>

/* To stand for the rest of a site's time, calls must be this many, or last this part of it. */
#define ENOUGH_CALLS 20
#define ENOUGH_TIME 0.01

void pts_wait_tally_add(struct pts_wait_tally *sum, const struct pts_wait_tally *tally)
{
	for (int i = 0; i < PTS_SHARES; i++) {
		sum->seen[i] += tally->seen[i];
		sum->typical[i] += tally->typical[i];
	}
	sum->site = tally->site;
	sum->preempted += tally->preempted;
	sum->typical_preempted += tally->typical_preempted;
	sum->aside += tally->aside;
	sum->aside_wait += tally->aside_wait;
	sum->calls += tally->calls;
	sum->passed_over += tally->passed_over;
}

void pts_wait_tallies_hold_stalls(struct pts_wait_tally *tallies, size_t count, double stalled_ns)
{
	double seen = 0, scaled = 0;

	for (size_t i = 0; i < count; i++) {
		seen += tallies[i].preempted;
		scaled += tallies[i].typical_preempted;
	}
	if (scaled <= fmax(stalled_ns, seen))
		return;
	const double too_much = 1 - fmax(stalled_ns - seen, 0) / (scaled - seen);

	for (struct pts_wait_tally *tally = tallies; tally < tallies + count; tally++) {
		const double excess = too_much * (tally->typical_preempted - tally->preempted);

		tally->typical[PTS_WAIT_NONE] = fmax(tally->typical[PTS_WAIT_NONE] - excess, 0);
		tally->typical_preempted -= excess;
	}
}

/* A loop of these is examined as one call, but counted as many. */
static bool polls(const char *function)
{
	return strstr(function, "Test") || strstr(function, "Iprobe") ||
	       strstr(function, "Improbe");
}

/* Ranks differ in how long they wait, and far less in what a call takes without waiting. */
static void divide_as_others(const struct pts_wait_tally *all, double ns, double calls,
			     double shares[PTS_SHARES])
{
	const double others = pts_sum_of(all->seen + 1, PTS_SHARES - 1);
	double transfer = ns * all->seen[PTS_WAIT_NONE] / pts_sum_of(all->seen, PTS_SHARES);

	if (calls > 0 && others > 0)
		transfer = fmin(ns, calls * all->seen[PTS_WAIT_NONE] / (double)all->calls);
	shares[PTS_WAIT_NONE] += transfer;
	for (int i = PTS_WAIT_NONE + 1; others > 0 && i < PTS_SHARES; i++)
		shares[i] += (ns - transfer) * all->seen[i] / others;
}

/* A rank whose own partners are missing is not like the others. */
static bool can_stand_in(const struct pts_wait_tally *all, const struct pts_wait_tally *own)
{
	return all && all->calls >= ENOUGH_CALLS && pts_sum_of(all->typical, PTS_SHARES) > 0 &&
	       own->passed_over <= own->calls + 1;
}

void pts_wait_tally_divide(const struct pts_wait_tally *own,
			   const struct pts_wait_tally *of_all_ranks, struct pts_site_whole whole,
			   double shares[PTS_SHARES])
{
	const double seen = pts_sum_of(own->seen, PTS_SHARES),
		     typical = pts_sum_of(own->typical, PTS_SHARES);
	const double rest = whole.ns - seen;

	/* Samples give the time of polls, so less than was seen is possible. */
	for (int i = 0; i < PTS_SHARES; i++)
		shares[i] = rest < 0 ? own->seen[i] * whole.ns / seen : own->seen[i];
	if (rest < 1)
		return;
	/* With every call examined, the rest is a sample just outside one, which is no wait. */
	if (typical == seen && (double)own->calls == whole.calls && !polls(whole.function))
		shares[PTS_WAIT_NONE] += rest;
	else if (typical > 0 && (own->calls >= ENOUGH_CALLS || seen >= ENOUGH_TIME * rest))
		for (int i = 0; i < PTS_SHARES; i++)
			shares[i] += rest * own->typical[i] / typical;
	else if (can_stand_in(of_all_ranks, own))
		divide_as_others(of_all_ranks, rest,
				 polls(whole.function) ? 0 : whole.calls - (double)own->calls,
				 shares);
	else
		shares[PTS_SHARE_UNKNOWN] += rest;
}
