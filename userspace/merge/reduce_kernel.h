/* The reducers of what eBPF saw, and what they share. */
#ifndef PTS_MERGE_REDUCE_KERNEL_H
#define PTS_MERGE_REDUCE_KERNEL_H

#include "merge/reduce.h"
#include "merge/visit.h"

/* rank_kernel, preemptions, blocking, faults and disk_io. */
PTS_MUST_CHECK int pts_reduce_kernel(struct pts_rank_totals *totals, struct pts_err *err);
/* cpu_others, kernel_functions and net_losses. */
PTS_MUST_CHECK int pts_reduce_tallies(struct pts_reduction *reduction, const struct pts_node *node,
				      struct pts_err *err);

/* A rank's row of rank_kernel, as its parts fill it. */
struct pts_kernel_totals {
	struct pts_rank_totals *rank;
	struct pts_usage_row usage;
	int64_t preempted_ns, wakeup_delay_ns;
	int64_t fault_ns, reclaim_ns, swap_ns, disk_ns;
};

/* preemptions. */
PTS_MUST_CHECK int pts_reduce_delays(struct pts_kernel_totals *totals, struct pts_err *err);
/* blocking, faults and disk_io, once usage is known. */
PTS_MUST_CHECK int pts_reduce_charges(struct pts_kernel_totals *totals, struct pts_err *err);
/* faults, for a rank that has no usage because perf sampled it. */
PTS_MUST_CHECK int pts_reduce_sampled_faults(struct pts_kernel_totals *totals, struct pts_err *err);

/* Visits the rows of this kind of each of the rank's processes, as pts_visit_without() does. */
PTS_MUST_CHECK int pts_visit_rank_without(const struct pts_rank *rank, enum pts_kind kind,
					  uint64_t unwanted, pts_visitor *visitor, void *context,
					  struct pts_err *err);

static inline PTS_MUST_CHECK int pts_visit_rank(const struct pts_rank *rank, enum pts_kind kind,
						pts_visitor *visitor, void *context,
						struct pts_err *err)
{
	return pts_visit_rank_without(rank, kind, 0, visitor, context, err);
}

/* Time that is summed over threads, and the main thread's part of it. */
struct pts_thread_time {
	int64_t all_ns, main_ns;
};

/* Adds what the rank's span has of a wait that ended at time in its log, and returns that. */
int64_t pts_thread_time_add(struct pts_thread_time *sum, const struct pts_rank_totals *totals,
			    int64_t tid, int64_t time, int64_t duration_ns);
/* The part of an amount in the window and mask, if it grew evenly for duration_ns until time. */
int64_t pts_part_in_window(const struct pts_reduction *reduction, const struct pts_node *node,
			   const struct pts_mask *mask, int64_t time, int64_t duration_ns,
			   int64_t amount);

/* Who is to answer for what the kernel did: the innermost function outside run-time libraries. */
const char *pts_responsible_function(const struct pts_path *path);

/* As the tables have them. runner is of enum pts_runner. */
const char *pts_runner_kind(int64_t runner, const char *name);
const char *pts_runner_name(int64_t runner, const char *name);

#endif
