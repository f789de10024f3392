/*
 * What one lane is to blame for. Each wait is charged to classes of time, whose lengths a trace
 * gives exactly. Which functions a class held is known only from samples, so that is settled at
 * the end, from sums over all waits: clipping each wait's differences would blame sampling noise.
 */
#ifndef PTS_ANALYSIS_BLAME_H
#define PTS_ANALYSIS_BLAME_H

#include "analysis/examine.h"

#define PTS_CAUSE_TRANSFER PTS_CAUSES
#define PTS_BLAME_VICTIMS 4

enum pts_time_class {
	PTS_TIME_WORK, /* Sampled: computation, and the kernel's work on its memory. */
	PTS_TIME_PREEMPTED,
	PTS_TIME_BLOCKED,
	PTS_TIME_TRANSFER,
	PTS_TIME_CLASSES
};

/* Waiting that is to be charged, in ns of the whole run. */
struct pts_charge {
	double ns;
	double indirect_ns; /* The part that came through a chain. */
};

struct pts_victim {
	const struct pts_rank *rank;
	const struct pts_site *site;
	double ns;
};

struct pts_account {
	struct pts_charge charge;
	struct pts_victim victims[PTS_BLAME_VICTIMS]; /* Those who waited most, by estimate. */
	struct pts_span worst;
	double worst_ns; /* What that wait added. */
};

/* It starts with rank set, and the rest zero. */
struct pts_blame {
	const struct pts_rank *rank;
	/* The last is for waits whose cause lies outside their slice. It is shared out. */
	struct pts_account accounts[PTS_TIME_CLASSES + 1];
	struct pts_table parts;
	double examined_ns;		   /* The lane's time outside MPI in the slices. */
	double spent_ns[PTS_TIME_CLASSES]; /* In the run, going by the slices. For a main thread. */
	double span_ns;			   /* Of the slices. */
	bool is_patchy;			   /* They are too little of the run to name functions. */
};

static inline enum pts_time_class pts_time_class_of(int cause)
{
	if (cause == PTS_CAUSE_COMPUTE || cause == PTS_CAUSE_PAGE_FAULTS ||
	    cause == PTS_CAUSE_RECLAIM)
		return PTS_TIME_WORK;
	if (cause == PTS_CAUSE_PREEMPTED)
		return PTS_TIME_PREEMPTED;
	return cause == PTS_CAUSE_TRANSFER ? PTS_TIME_TRANSFER : PTS_TIME_BLOCKED;
}

static inline struct pts_charge pts_charge_times(struct pts_charge charge, double factor)
{
	return (struct pts_charge){ charge.ns * factor, charge.indirect_ns * factor };
}

/* step of waiter is the wait. */
void pts_account_charge(struct pts_account *account, struct pts_charge charge,
			const struct pts_lane *waiter, const struct pts_step *step);
/* Adds time that the lane spent on something before it was late. False without memory. */
bool pts_blame_add(struct pts_blame *blame, const struct pts_ingredient *what, double ns,
		   bool is_serial);
/* Takes off what a waiter spent on it meanwhile. Add first. */
void pts_blame_excuse(struct pts_blame *blame, const struct pts_ingredient *what, double ns);
/* Makes the charges final, and adds them to sums, by class. */
void pts_blame_close(struct pts_blame *blame, const struct pts_examination *examination,
		     struct pts_db *db, double *sums);
/* Then adds to root_causes, with every charge multiplied by its class's scale. Parts under least_ns
 * go to the others of their class. */
PTS_MUST_CHECK int pts_blame_write(struct pts_blame *blame,
				   const struct pts_examination *examination, const double *scales,
				   double least_ns, struct pts_db *db, struct pts_err *err);

#endif
