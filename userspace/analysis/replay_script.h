/* A slice, made ready to be simulated on one network: who needs whom, and what each call costs. */
#ifndef PTS_ANALYSIS_REPLAY_SCRIPT_H
#define PTS_ANALYSIS_REPLAY_SCRIPT_H

#include "analysis/replay_graph.h"

#define PTS_SMALL_MESSAGE_BYTES 1024

enum pts_reach {
	PTS_WITHIN,
	PTS_BETWEEN, /* Nodes. */
	PTS_REACHES
};

/* What the network takes of a call, in ns; as in struct pts_timing. */
struct pts_price {
	float before, lag, after;
	/* The rest is known only of the run's own machine. */
	float hops; /* How many latencies it holds. */
	enum pts_reach reach;
	bool is_small; /* Of the bytes that it moves, a message at a time. */
	bool is_barrier;
};

/* What a step takes on any network, in ns. */
struct pts_leg {
	float lead;	/* The computation before it. */
	float work;	/* That between its polls. */
	float measured; /* What is not modelled of the call, and so stays as it was. */
	float held;	/* What the kernel added to the call. */
	/* Only on the run's own machine: */
	float stall;		/* By how much a rare call outlasted the others of its class. */
	float jitter;		/* By what share of its price to draw it out, or cut it short. */
	int32_t before, inside; /* Its regions. */
};

/* All zeros is an empty one. */
struct pts_script {
	struct pts_graph graph;
	PTS_ARRAY(struct pts_price) prices;
	PTS_ARRAY(int32_t) price_of; /* By mark of a lane. Price 0 is nothing. */
};

/* Returns false without memory. */
PTS_MUST_CHECK bool pts_script_reset(struct pts_script *script, const struct pts_slice *slice);
void pts_script_release(struct pts_script *script);

/* Whether a network has a say in how long the call takes. */
static inline bool pts_step_is_modelled(const struct pts_step *step)
{
	return step->acts && !step->is_unresolved;
}

/*
 * MPI moves a large message only while a call waits for something. Gives the first such call from
 * party on, which may be party's own; or party, if there is none near.
 */
struct pts_party pts_party_progress(const struct pts_slice *slice, struct pts_party party);

/* The depth of a binomial tree. */
static inline int pts_rounds(int64_t members)
{
	return members > 1 ? 64 - __builtin_clzll((uint64_t)members - 1) : 0;
}

#endif
