/*
 * How many timed events a rank may write, and when. Two things ration them: its time, and the size
 * of its log. This is arithmetic only; instants are in ns on CLOCK_REALTIME.
 */
#ifndef PTS_AGENT_BUDGET_H
#define PTS_AGENT_BUDGET_H

#include "agent/rank_reader.h"
#include "agent/settings.h"

/* Agents drain at multiples of this, and windows open at some of those. */
#define PTS_BUDGET_TICK_NS (100 * PTS_NS_PER_MS)

/* One rank's. All zeros is a new one. */
struct pts_budget {
	uint64_t allowance, window; /* As pts_rank_reader_grant() takes them. */
	/* What follows is private. */
	double assured; /* The events in all that give the latest window its least length. */
	int64_t events, agent_ns;	    /* At the latest review. */
	int64_t bulk_events, bulk_agent_ns; /* Of the reviews that found many events. */
};

/* What a rank has cost since it joined. */
struct pts_spending {
	int64_t joined, now;
	struct pts_rank_usage shim;
	int64_t sampler_ns, agent_ns;
	double event_bytes; /* What an event takes in the log; 0 if that is not known yet. */
	bool has_markers;
};

/* What a rank may write before its first review: the welcome's. */
uint64_t pts_budget_first_allowance(const struct pts_settings *settings);
/* After each drain of the rank: brings allowance and window up to date. */
void pts_budget_review(struct pts_budget *budget, const struct pts_settings *settings,
		       const struct pts_spending *spending);

/* How many visits of regions may be logged in all, for a process that joined then. */
uint64_t pts_budget_visits(const struct pts_settings *settings, int64_t joined, int64_t now);

/* The instant at which the latest window opened. There is one in each thinned second. */
int64_t pts_budget_window_at(const struct pts_pace *pace, int64_t now);
/* The rate for a user who has named none: the usual one, or a prime that the budget affords. */
int pts_budget_rate_hz(int budget_ppm);

#endif
