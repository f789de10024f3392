/* One rank against time: what its main thread did, and its messages, in bins of equal length. */
#ifndef PTS_MERGE_TIMELINE_H
#define PTS_MERGE_TIMELINE_H

#include "merge/mask.h"

struct pts_time_axis {
	struct pts_span span;
	int64_t bin_ns; /* The last bin may be shorter. */
	size_t bins;
};

struct pts_traffic {
	int64_t messages, bytes;
};

struct pts_time_bin {
	int64_t wall_ns; /* The part within the rank's mask, which the next three add up to. */
	int64_t compute_ns, mpi_ns, off_cpu_ns;
	int64_t paused_ns;    /* Besides wall_ns. */
	const char *function; /* With the most of mpi_ns, or NULL. The model owns it. */
	/* Of all threads: by the entry of the send, and the return of the completing call. */
	struct pts_traffic sent, received;
	bool lacks_events; /* So sent and received are too low. */
	/* Of all threads, with failed polls. A gap's calls are spread evenly over its time. */
	double traced_calls, untraced_calls;
	/* Sent and received, with as many for each untraced call as the rank's traced ones had. */
	double estimated_messages;
};

struct pts_timeline {
	struct pts_time_bin *bins; /* The caller's, one for each of the axis. */
	bool knows_mpi;		   /* Else no time but wall_ns was measured. */
	bool knows_cpu;		   /* Else compute_ns is all the time outside MPI. */
	bool is_estimated;	   /* Samples gave some of it, and they are coarser than events. */
};

/* Cuts span into at most most_bins, which is above 0. An empty span has none. */
struct pts_time_axis pts_time_axis_of(struct pts_span span, size_t most_bins);

static inline struct pts_span pts_time_axis_bin(const struct pts_time_axis *axis, size_t bin)
{
	int64_t from = axis->span.from + (int64_t)bin * axis->bin_ns;

	return (struct pts_span){ from, pts_min(from + axis->bin_ns, axis->span.to) };
}

/* Overwrites the timeline and its bins. They add up to the rank's row in ranks, for that span. */
PTS_MUST_CHECK int pts_timeline_reduce(const struct pts_model *model, const struct pts_rank *rank,
				       const struct pts_time_axis *axis,
				       struct pts_timeline *timeline, struct pts_err *err);

struct pts_site_visitor {
	/* ns has the main thread's time in the site's calls, for each bin. False without memory. */
	bool (*visit)(void *context, const struct pts_site *site, const int64_t *ns);
	void *context;
};

/* The same, and shows each call site to visitor, which may be NULL. */
PTS_MUST_CHECK int
pts_timeline_reduce_sites(const struct pts_model *model, const struct pts_rank *rank,
			  const struct pts_time_axis *axis, struct pts_timeline *timeline,
			  const struct pts_site_visitor *visitor, struct pts_err *err);

#endif
