/*
 * The run's own machine, fitted to its trace slice by slice. Calls of one MPI function, size and
 * reach form a class. Each class has two figures: how long after its last partner's entry a call
 * returns, and what it takes if that partner came long before. A class of many calls also has a
 * spread, and its rare stalls stay where they were.
 */
#ifndef PTS_ANALYSIS_REPLAY_OWN_H
#define PTS_ANALYSIS_REPLAY_OWN_H

#include "analysis/replay_index.h"
#include "analysis/replay_script.h"

struct pts_own_route {
	bool is_used;
	double latency; /* Of a small message, from call to return, in ns. 0 if none was seen. */
	int64_t largest_eager; /* No larger send has returned before its receive was posted. */
	int64_t smallest_held; /* The least beyond that which waited for it; 0 if none. */
};

/* What was measured of a call, in ns. */
struct pts_own_sample {
	float head_start; /* Of its last partner. */
	float rest;	  /* From when both were there. */
};

struct pts_own_meeting {
	int32_t mark; /* Of the task that waits for all members. */
	int64_t last_ns;
	enum pts_reach reach;
};

/* All zeros is one that has seen nothing. */
struct pts_own_machine {
	struct pts_own_route routes[PTS_REACHES];
	struct pts_script script;
	PTS_ARRAY(struct pts_leg) legs; /* By mark of a lane. */

	struct pts_index classes;
	PTS_ARRAY(struct pts_own_sample) samples; /* Like legs. */
	PTS_ARRAY(struct pts_own_meeting) meetings;
	PTS_ARRAY(uint8_t) reaches; /* By transfer. */
};

/* Replaces script and legs by those of the slice. Returns false without memory. */
PTS_MUST_CHECK bool pts_own_machine_read(struct pts_own_machine *own,
					 const struct pts_slice *slice);
/* The second half of that: sets the prices, and the routes' latencies, from the samples. */
PTS_MUST_CHECK bool pts_own_machine_fit(struct pts_own_machine *own);
void pts_own_machine_release(struct pts_own_machine *own);

static inline bool pts_own_is_rendezvous(const struct pts_own_route *route, int64_t bytes)
{
	return route->smallest_held && bytes >= route->smallest_held;
}

#endif
