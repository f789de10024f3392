/* What was examined of a call site, and how the rest of its time is divided. */
#ifndef PTS_ANALYSIS_WAITS_TALLY_H
#define PTS_ANALYSIS_WAITS_TALLY_H

#include "analysis/slice.h"

/* Times are kept by kind of wait, where PTS_WAIT_NONE is transfer, and then this. */
#define PTS_SHARE_UNKNOWN PTS_WAIT_KINDS
#define PTS_SHARES (PTS_SHARE_UNKNOWN + 1)

struct pts_wait_tally {
	const struct pts_site *site;
	double seen[PTS_SHARES];    /* In ns. */
	double typical[PTS_SHARES]; /* The same, times the slices' weights. */
	double aside, aside_wait;   /* The parts of seen that are not the main thread's. */
	double preempted;	    /* At most this much of the main thread's transfer seen. */
	double typical_preempted;   /* The same part of typical. */
	int64_t calls;
	int64_t passed_over; /* Further calls, whose partners were not examined. */
};

/* What is known of a rank's site for the whole run. */
struct pts_site_whole {
	const char *function;
	double ns, calls;
};

void pts_wait_tally_add(struct pts_wait_tally *sum, const struct pts_wait_tally *tally);
/*
 * A stall that a window happened to catch would count many times. This holds those of a rank's
 * tallies to stalled_ns, its time without a CPU in MPI over the whole run.
 */
void pts_wait_tallies_hold_stalls(struct pts_wait_tally *tallies, size_t count, double stalled_ns);
/* Divides whole.ns. of_all_ranks is the same site's, and may be NULL. */
void pts_wait_tally_divide(const struct pts_wait_tally *own,
			   const struct pts_wait_tally *of_all_ranks, struct pts_site_whole whole,
			   double shares[PTS_SHARES]);

static inline double pts_sum_of(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return sum;
}

#endif
