/* Why one call was late for another: what each lane did since the two last met. */
#ifndef PTS_ANALYSIS_LATENESS_H
#define PTS_ANALYSIS_LATENESS_H

#include "analysis/blame.h"

/* Time that a lane spent on one thing. */
struct pts_deed {
	enum {
		PTS_DEED_COMPUTE, /* In the region before the step. */
		PTS_DEED_STALL,	  /* The kernel's part of the region inside it. */
		PTS_DEED_TRANSFER,
		PTS_DEED_WAIT
	} kind;
	const struct pts_step *step;
	double ns;
};

struct pts_conduct {
	PTS_ARRAY(struct pts_deed) deeds;
	double ns[PTS_TIME_CLASSES];
	double wait_ns;
};

/* What a region is made of, by class. */
struct pts_makeup {
	bool is_known;
	double shares[PTS_TIME_CLASSES];
	double stalled; /* Of the call, if the region is inside one. shares are of this part. */
};

/* All zeros is an empty one. */
struct pts_lateness {
	const struct pts_slice *slice;
	PTS_ARRAY(struct pts_makeup) makeups;
	struct pts_conduct late, waiter;
};

/* These two are false without memory. */
bool pts_lateness_turn_to(struct pts_lateness *lateness, const struct pts_slice *slice);
/* Fills late and waiter for a step of the lane that waited for a party that is here. */
bool pts_lateness_compare(struct pts_lateness *lateness, int32_t lane, const struct pts_step *step);
/* Adds to ns, by class, the lane's time in regions times the slice's weight. */
void pts_lateness_add_up(struct pts_lateness *lateness, const struct pts_lane *lane, double *ns);
void pts_lateness_release(struct pts_lateness *lateness);

#endif
