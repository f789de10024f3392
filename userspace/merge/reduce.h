/* The reducers: they stream the rows of one rank, and write its part of the tables. */
#ifndef PTS_MERGE_REDUCE_H
#define PTS_MERGE_REDUCE_H

#include "base/errand.h"
#include "merge/mask.h"
#include "merge/stacks.h"
#include "merge/windows.h"

/* SQL over rows of ranks: from the first start to the last end, less what all their masks lack. */
#define PTS_TIME_OF_RANKS "max(end_s) - min(start_s) - min(round(end_s - start_s - wall_s, 9))"

/* One thread's run of the reducers over its share of a recording. */
struct pts_reduction {
	struct pts_model *model;
	struct pts_namer *namer;
	struct pts_stack_names *stacks;
	sqlite3 *saved; /* For the analyses: an earlier profile of the recording, or NULL. */
	bool is_window;
	struct pts_span window;
	struct pts_db db;
	int64_t calls, untraced_calls; /* Over the whole run: of one rank, then of all. */
	struct pts_errand *late_join;  /* For the pass over the calls to run, unless it is NULL. */
};

struct pts_thread_totals {
	int64_t cpu_ns, mpi_ns, off_cpu_ns, samples;
	int64_t cpu_outside_mpi_ns;
	int64_t last_return_ns; /* Of the calls that have events. */
	bool has_untimed_calls;
};

struct pts_site_totals {
	int64_t time_ns;
	bool has_events, has_untimed_calls;
};

/* Samples with the same stacks and site. The key is a struct pts_sample_key. */
struct pts_sample_totals {
	int64_t weight_ns, samples;
};

struct pts_sample_key {
	int64_t stack, site, kernel_stack;
};

struct pts_cpu_totals {
	int64_t compute_ns, mpi_ns, kernel_ns;
};

struct pts_rank_totals {
	struct pts_reduction *reduction;
	const struct pts_rank *rank;
	struct pts_span span;		       /* Of wall_s, within the window, before the mask. */
	struct pts_table threads;	       /* By int64_t tid. */
	struct pts_table sites;		       /* By int64_t id. */
	struct pts_table samples;	       /* Since the last pts_profiles_fold(). */
	struct pts_profiles *profiles;	       /* Of the earlier ones. May be NULL. */
	PTS_ARRAY(struct pts_cpu_totals) cpus; /* By number. Also outside the span. */
	int64_t outside_ns, whole_stacks, guessed_stacks;
	bool has_untraced_calls;
	struct pts_traced calls;    /* Over the whole run. */
	struct pts_windows windows; /* Of the main thread, within span. */
	const char *last_call;
};

static inline int64_t pts_totals_wall_ns(const struct pts_rank_totals *totals)
{
	return pts_mask_ns(totals->rank->mask, totals->span);
}

/* Whether wall_s covers a time in the rank's log. */
static inline bool pts_totals_cover(const struct pts_rank_totals *totals, int64_t time)
{
	return pts_rank_has(totals->rank, totals->span, pts_node_time(totals->rank->node, time));
}

/* How much of span wall_s covers. */
static inline int64_t pts_totals_overlap(const struct pts_rank_totals *totals, struct pts_span span)
{
	return pts_mask_overlap(totals->rank->mask, span, totals->span);
}

/* Both find or add; NULL without memory. */
static inline struct pts_thread_totals *pts_totals_thread(struct pts_rank_totals *totals,
							  int64_t tid)
{
	return pts_table_obtain(&totals->threads, &tid, sizeof(tid),
				sizeof(struct pts_thread_totals), NULL);
}

static inline struct pts_site_totals *pts_totals_site(struct pts_rank_totals *totals, int64_t id)
{
	return pts_table_obtain(&totals->sites, &id, sizeof(id), sizeof(struct pts_site_totals),
				NULL);
}

/* ranks and threads, after the reducers of reducers.c. */
PTS_MUST_CHECK int pts_reduce_rank(struct pts_reduction *reduction, const struct pts_rank *rank,
				   struct pts_err *err);
/* Samples, time off the CPU and events, into totals. */
PTS_MUST_CHECK int pts_reduce_time(struct pts_rank_totals *totals, struct pts_err *err);
/* Empties totals->samples into profiles: a long run gives one stack ever new ids. */
PTS_MUST_CHECK int pts_profiles_fold(struct pts_rank_totals *totals, struct pts_err *err);
void pts_profiles_free(struct pts_profiles *profiles); /* Accepts NULL. */
/* functions, arcs, lines, stacks and kernel_stacks. */
PTS_MUST_CHECK int pts_reduce_stacks(struct pts_rank_totals *totals, struct pts_err *err);
/* mpi_calls, mpi_sites, mpi_sizes and pairs. */
PTS_MUST_CHECK int pts_reduce_counts(struct pts_rank_totals *totals, struct pts_err *err);
/* The row of nodes. */
PTS_MUST_CHECK int pts_reduce_node(struct pts_reduction *reduction, const struct pts_node *node,
				   struct pts_err *err);
/* The row of run, and the clocks. */
PTS_MUST_CHECK int pts_reduce_run(struct pts_reduction *reduction, struct pts_err *err);
/* costs, once totals has the threads' time. */
PTS_MUST_CHECK int pts_reduce_costs(struct pts_rank_totals *totals, struct pts_err *err);
/* counters, rank_counters, function_metrics and rank_metrics. */
PTS_MUST_CHECK int pts_reduce_counters(struct pts_rank_totals *totals, struct pts_err *err);
/* formulas, and node_counters for the events of the whole node. */
PTS_MUST_CHECK int pts_reduce_node_counters(struct pts_reduction *reduction,
					    const struct pts_node *node, struct pts_err *err);
/* The rest of node_counters, and node_metrics, once all ranks are done. */
PTS_MUST_CHECK int pts_reduce_node_metrics(struct pts_reduction *reduction, struct pts_err *err);
/* source, once lines and mpi_sites are filled. */
PTS_MUST_CHECK int pts_reduce_source(struct pts_reduction *reduction, struct pts_err *err);

#endif
