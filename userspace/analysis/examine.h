/* One pass over the slices of a run, which all analyses of its events share. */
#ifndef PTS_ANALYSIS_EXAMINE_H
#define PTS_ANALYSIS_EXAMINE_H

#include "analysis/slice.h"
#include "merge/reduce.h"

/* How much of the run a pass has handed over. */
struct pts_extent {
	int64_t calls, ns, run_ns;
	bool has_gaps;	 /* Some of the run was not traced on all ranks. */
	bool is_thinned; /* It has more events than a pass takes. */
};

/* What a pass reads. db has at least the tables of the merge's reducers. */
struct pts_examination {
	const struct pts_model *model; /* Its sites have their labels. */
	struct pts_namer *namer;
	struct pts_stack_names *stacks;
	sqlite3 *db;
	struct pts_span window;
	/* About the most calls in one slice, and events in all. 0 for the usual limits. */
	int64_t slice_calls, most_events;
	struct pts_extent *extent; /* Filled in by the pass, unless it is NULL. */
	bool overlaps;		   /* Slices are taken on another thread, while the next is read. */
	/* For drawing: no regions, and slices run across gaps, so they hold every traced call. */
	bool is_plain;
	/* It runs beside the slices and owns db, so their taker must not use that. May be NULL. */
	struct pts_errand *meanwhile;
};

typedef int pts_slice_taker(void *state, const struct pts_slice *slice, struct pts_err *err);

/*
 * Hands take each slice in order of time, with its waits marked and its regions assigned. There is
 * none if the run has no traced calls.
 */
PTS_MUST_CHECK int pts_examine(const struct pts_examination *examination, pts_slice_taker *take,
			       void *state, struct pts_err *err);

/* An analysis that the merge runs. A new one is a line in examiners.c. */
struct pts_examiner {
	/* *state is freed even if this fails. */
	int (*open)(const struct pts_examination *examination, void **state, struct pts_err *err);
	/* It may run beside the others', so it touches only its own state. */
	pts_slice_taker *take;
	/* In the order of the list, so it may read the tables of those before it. */
	int (*write)(void *state, struct pts_db *db, struct pts_err *err);
	void (*free)(void *state); /* Accepts NULL. */
};

#endif
