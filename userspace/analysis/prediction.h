/* Answers a question about a recording by replaying it. See docs/predict.md. */
#ifndef PTS_ANALYSIS_PREDICTION_H
#define PTS_ANALYSIS_PREDICTION_H

#include "analysis/replay.h"

struct pts_speedup {
	char *wanted;	      /* As the user typed it. */
	const char *function; /* The namer's copy. Set by pts_predict(). */
	double factor;
};

struct pts_question {
	const char *machine_file, *recorded_on_file; /* Either may be NULL. */
	int ranks_per_node;			     /* 0 for the machine's. */
	bool has_ideal_network, balances;
	double latency, bandwidth; /* NAN leaves them. */
	PTS_ARRAY(struct pts_speedup) speedups;
};

struct pts_predicted_superstep {
	int step;
	const char *function, *site; /* As in struct pts_superstep_row. */
	double repeats;
	double recorded_s; /* Replayed on its own machine. */
	double seconds, compute_s;
};

struct pts_what_if {
	char *scenario; /* As in replays, or "faster": function, twice as fast. */
	const char *function;
	double seconds, gain_s;
};

/* All zeros is an empty one. It holds names that last as long as the profile. */
struct pts_prediction {
	struct pts_outcome predicted, recorded;
	double own_error; /* Of the replay that keeps our cost, against the measured time. */
	bool is_changed;  /* Else predicted is the same as recorded, and there are what_ifs. */
	bool leaves_work; /* Balance was asked for, and would have made the run longer. */
	PTS_ARRAY(struct pts_predicted_superstep) supersteps;
	PTS_ARRAY(struct pts_what_if) what_ifs;
	PTS_ARRAY(char *) assumptions; /* Sentences. */
};

/* Gives -EINVAL if the question is at fault. prediction is released after any outcome. */
PTS_MUST_CHECK int pts_predict(const struct pts_profile *profile, struct pts_question *question,
			       struct pts_prediction *prediction, struct pts_err *err);
void pts_drop_prediction(struct pts_prediction *prediction);

#endif
