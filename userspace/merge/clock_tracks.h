/*
 * The course of each clock: how far it leads the root of its group, at evenly spaced instants of
 * the root's time, called knots. All values are in ns.
 */
#ifndef PTS_MERGE_CLOCK_TRACKS_H
#define PTS_MERGE_CLOCK_TRACKS_H

#include "merge/clock_graph.h"

#define PTS_MAX_KNOTS 512

struct pts_lead {
	double least, most; /* What the evidence allows. */
	double chosen;
};

struct pts_tracks {
	struct pts_clock_graph *graph;
	double start, step;
	int knots;
	struct pts_lead *leads; /* For each clock, one for each knot. */
	/* Room for pts_tracks_bound(): one for each link, and for each link one for each knot. */
	const struct pts_clock_link **links;
	double *link_leads;
	/* What is assumed of any two clocks: how far their rates differ, and how far that varies.
	 */
	double drift, wander;
};

static inline struct pts_lead *pts_track(const struct pts_tracks *tracks, int clock)
{
	return &tracks->leads[(size_t)clock * tracks->knots];
}

/* What the clock shows at a knot. */
static inline double pts_track_time(const struct pts_tracks *tracks, int clock, int knot)
{
	return tracks->start + knot * tracks->step + pts_track(tracks, clock)[knot].chosen;
}

/*
 * Sets least and most, with slack added to each transit. False if at some knots the evidence
 * contradicts what is assumed, and so counts for nothing. Only final bounds are the tightest.
 */
bool pts_tracks_bound(struct pts_tracks *tracks, double slack, bool is_final);
/* Sets chosen, clock by clock, and narrows the bounds by the drift that the evidence shows. */
void pts_tracks_choose(struct pts_tracks *tracks, bool may_keep_guess);
/* Adjusts chosen and sets the delays, so that transits run forwards. False without memory. */
PTS_MUST_CHECK bool pts_tracks_restore_order(struct pts_tracks *tracks);

#endif
