/*
 * Cuts slices into supersteps. One ends with a global synchronization: a blocking barrier or
 * all-to-all of the main threads of a whole world. The last one ends with the run. Those that end
 * at one site fold into one row.
 */
#ifndef PTS_ANALYSIS_SUPERSTEPS_H
#define PTS_ANALYSIS_SUPERSTEPS_H

#include "analysis/slice.h"

#define PTS_BANDS 16

/* Of one rank, or the most of any rank, or a sum of either. */
struct pts_load {
	double compute_ns, bytes_in, bytes_out;
	double h; /* The larger of the two, in each superstep. */
};

/* The supersteps that end at one site. Sums are scaled to the run by the slices' weights. */
struct pts_superstep_row {
	int step; /* From 1, in order of first occurrence. Set by pts_cutter_finish(). */
	int world;
	const char *function; /* NULL if no MPI call ends them: then site says what does. */
	const char *site;     /* As in mpi_sites. */
	bool is_synchronized; /* A global synchronization ends them. */
	bool is_scaled;
	bool is_every_call; /* No call at the site, on the first rank, was seen to end none. */
	bool is_outside;    /* With --region: none of them has time in it. */
	double repeats, ns;
	struct pts_load most; /* Summed over the repeats. */
	/* Unscaled sums over those that were seen from start to end. */
	struct {
		double count, ns;
		struct pts_load most;
		double greatest_h;
	} whole;
	struct pts_load *by_rank; /* By world_rank, world_size of them, if keeps_ranks. */
	int world_base, world_size;

	int64_t first_ns;
	struct pts_superstep_row *successor;
};

/* It lasts from when the last rank left the one before until the last rank leaves this one. */
struct pts_superstep {
	struct pts_superstep_row *row;
	struct pts_span span;
	double ns; /* Its length; or with --region, the most that a rank spent there. */
	struct pts_load most;
	bool is_whole; /* Else a tracing window holds only this part of it. */
	/* Sums over bands of consecutive ranks: see pts_band_size(). */
	struct {
		double bytes_in, bytes_out;
	} bands[PTS_BANDS];
};

/* When a step ended, and how much computation it held. */
struct pts_step_time {
	int64_t exit, compute_ns;
};

/* Each member may be zero. */
struct pts_cutter_options {
	/*
	 * Replaces the recorded times, as a replay does. step is PTS_NOWHERE to ask, as exit, where
	 * the lane starts after a gap. Rows and their numbers do not depend on the times.
	 */
	struct pts_step_time (*time)(void *context, const struct pts_slice *slice, int32_t lane,
				     int32_t step);
	/* Gets each superstep, those of a world in order of time. Fails only for lack of memory. */
	bool (*see)(void *context, const struct pts_superstep *superstep);
	void *context;
	bool keeps_ranks;
};

struct pts_cutter;

struct pts_cutter *pts_cutter_create(struct pts_cutter_options options); /* NULL without memory. */
void pts_cutter_free(struct pts_cutter *cutter);			 /* Accepts NULL. */
PTS_DEFINE_DROP(cutter, struct pts_cutter, pts_cutter_free)

/* Give it every slice, in order. */
PTS_MUST_CHECK int pts_cutter_take(struct pts_cutter *cutter, const struct pts_slice *slice,
				   struct pts_err *err);
/* Once, after the last slice. *rows are in order of step, few, and remain the cutter's. */
PTS_MUST_CHECK int pts_cutter_finish(struct pts_cutter *cutter,
				     struct pts_superstep_row *const **rows, size_t *count,
				     struct pts_err *err);

/* Rank r of a world is in band r / this. */
static inline int pts_band_size(int world_size)
{
	return world_size > PTS_BANDS ? (world_size - 1) / PTS_BANDS + 1 : 1;
}

#endif
