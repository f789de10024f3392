/* Replays the slices of a run, under several scenarios at once. See docs/predict.md. */
#ifndef PTS_ANALYSIS_REPLAY_H
#define PTS_ANALYSIS_REPLAY_H

#include "analysis/examine.h"
#include "analysis/machine.h"
#include "analysis/supersteps.h"

/* All zeros is the run as it was recorded, less what ptsample cost. The changes combine. */
struct pts_scenario {
	/* By what to multiply the time of some computation. May be NULL. */
	double (*stretch)(const void *context, const struct pts_ingredient *ingredient);
	const void *context;
	unsigned removed; /* A bit for each enum pts_cause. */

	int ranks_per_node; /* On the machine. 0 keeps the recorded placement. */
	/* Another network, or NULL. It has the routes that the placement needs. */
	const struct pts_machine *machine;
	/* Without a machine, these change the way between nodes or, on one node, between ranks. */
	double bandwidth; /* Bytes a second; may be INFINITY. 0 leaves it. */
	double latency;	  /* Seconds for a small message, if has_latency. */
	bool has_latency;

	bool has_ideal_network, frees_small_messages;
	bool balances;	     /* All computation but serial work. */
	bool spreads_serial; /* As serial.h defines it. */
	bool keeps_our_cost;
	bool is_detailed; /* Changes only how much of the outcome is worked out. */
};

/* In seconds, on the scale of ranks.wall_s. */
struct pts_outcome {
	double seconds;	   /* NAN if no call was traced. */
	double measured_s; /* What the run took. */
	bool differs;	   /* Else the run has nothing of what the scenario changes. */
	bool is_scaled;	   /* From a part of the run. */
	size_t given_up;   /* Waits that would have deadlocked. */
	/* The rest is set if is_detailed. */
	double compute_s; /* The mean over ranks. The rest of seconds is in MPI. */
	double kept_s;	  /* Of that rest: calls that are not modelled, and kept their time. */
	/* The replay owns them. */
	struct pts_superstep_row *const *supersteps;
	size_t superstep_count;
};

struct pts_replay;

/* The first scenario is all zeros, but for is_detailed. Both inputs must outlive *out. */
PTS_MUST_CHECK int pts_replay_open(const struct pts_examination *examination,
				   const struct pts_scenario *scenarios, size_t count,
				   struct pts_replay **out, struct pts_err *err);
void pts_replay_free(struct pts_replay *replay); /* Accepts NULL. */
PTS_DEFINE_DROP(replay, struct pts_replay, pts_replay_free)

/* A pts_slice_taker, whose state is a struct pts_replay. */
PTS_MUST_CHECK int pts_replay_take(void *state, const struct pts_slice *slice, struct pts_err *err);
/* Once for each scenario, after the last slice. */
PTS_MUST_CHECK int pts_replay_outcome(struct pts_replay *replay, size_t scenario,
				      struct pts_outcome *out, struct pts_err *err);

/* Fills the table replays. */
extern const struct pts_examiner pts_replays_examiner;

#endif
