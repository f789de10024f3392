/* A question, turned into a scenario. */
#ifndef PTS_ANALYSIS_PREDICTION_PLAN_H
#define PTS_ANALYSIS_PREDICTION_PLAN_H

#include "analysis/prediction.h"

/* How much longer computation takes. */
struct pts_pace {
	const struct pts_speedup *speedups;
	size_t speedup_count;
	double on_cpu, on_memory;
	struct pts_table memory_bound; /* The keys are the addresses of functions' names. */
};

/* The scenario points into it. */
struct pts_prediction_plan {
	struct pts_scenario scenario;
	struct pts_machine machine;
	struct pts_pace pace;
	bool scales_compute, spans_nodes;
};

/* plan starts as all zeros, and is released after any outcome. */
PTS_MUST_CHECK int pts_prediction_plan_make(struct pts_prediction_plan *plan,
					    const struct pts_examination *examination,
					    struct pts_question *question, struct pts_err *err);
void pts_drop_prediction_plan(struct pts_prediction_plan *plan);

/* SQL for the functions that computed or slept outside MPI. */
#define PTS_OWN_FUNCTIONS                                                                          \
	"(SELECT function, self_s, total_s FROM functions WHERE NOT is_mpi UNION ALL"              \
	" SELECT function, main_s, main_s FROM blocking WHERE site = '' AND reason != 'disk')"

/* A scenario's stretch, whose context is a struct pts_pace. */
double pts_pace_stretch(const void *context, const struct pts_ingredient *ingredient);

/*
 * The namer's copy of the one function that wanted names, in full or without its outer namespaces.
 * Else gives -EINVAL, and the names that it may have meant.
 */
PTS_MUST_CHECK int pts_function_look_up(const struct pts_examination *examination,
					const char *wanted, const char **out, struct pts_err *err);

#endif
