/* What being recorded has cost one process. */
#ifndef PTS_AGENT_BILL_H
#define PTS_AGENT_BILL_H

#include "agent/budget.h"

/* All zeros is a new one. Totals are since the start of the process. */
struct pts_bill {
	/* Samplers add to these. */
	int64_t sampler_ns;
	int64_t hooks_ns;     /* The part of it that is for switches and socket calls. */
	int64_t shed_samples; /* Those before which the hooks had shed detail. */
	int64_t sampled_ns;   /* The weight of its samples. */
	int64_t markers_ns;   /* The calls for regions and user counters. */
	/* The rest is for costs.c. */
	struct pts_rank_usage shim;
	int64_t agent_ns; /* Its drains, and its part of what is done for the node as a whole. */
	struct pts_cost_row logged;	      /* The totals that the log has. */
	int64_t drains_ns, sampled_before_ns; /* After the latest round. */
	bool was_sampled;		      /* In that round. */
	int64_t joined;			      /* When it entered MPI_Init, on the log's clock. */
	int64_t sampler_at_joining_ns, agent_at_joining_ns;
	struct pts_rank_usage excused; /* What the budget does not count. */
	struct pts_budget budget;
};

#endif
