/* What passes by on its way to the log, kept for the node's status. Each process has one. */
#ifndef PTS_AGENT_GLIMPSES_H
#define PTS_AGENT_GLIMPSES_H

#include <stdbool.h>

#include "base/array.h"
#include "recording/records.h"

#define PTS_RIVAL_NAME_SIZE 20

/* A sample. */
struct pts_glimpse {
	int64_t time, weight_ns;
	uint64_t address; /* As linked. */
	uint32_t object, site;
	int32_t tid;
	bool has_stack, in_kernel;
};

/* Since the status was last written. Times are the main thread's. */
struct pts_glimpsed_sums {
	int64_t off_in_mpi_ns, off_outside_ns, preempted_ns, preempted_outside_ns;
	int64_t delayed_ns, delayed_by_job_ns; /* Only eBPF gives these. */
	int64_t counts[PTS_MAX_COUNTERS];
	int64_t known, scaled; /* Sets of counts, as bits. */
};

/* All zeros is an empty one. free(samples.items) releases it. */
struct pts_glimpses {
	PTS_ARRAY(struct pts_glimpse) samples;
	int64_t since;
	int32_t main_tid; /* 0 until the status has first seen the process. */
	struct pts_glimpsed_sums sums;
	/* A running vote, which a process with most of the delay always wins. */
	char rival[PTS_RIVAL_NAME_SIZE];
	int64_t rival_lead_ns;
};

void pts_glimpse_sample(struct pts_glimpses *glimpses, const struct pts_glimpse *sample);
void pts_glimpse_off_cpu(struct pts_glimpses *glimpses, const struct pts_off_cpu_row *row);
void pts_glimpse_delay(struct pts_glimpses *glimpses, const struct pts_delay_row *row);
void pts_glimpse_counts(struct pts_glimpses *glimpses, const struct pts_counted_row *row);
/* Drops the samples up to an instant. */
void pts_glimpses_forget(struct pts_glimpses *glimpses, int64_t until);

#endif
