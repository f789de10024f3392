/* The single calls, messages and samples that the timeline draws, for as many ranks as is cheap. */
#ifndef PTS_REPORTS_HTML_DETAIL_H
#define PTS_REPORTS_HTML_DETAIL_H

#include "analysis/slice.h"
#include "reports/html/pass.h"

/* SQL: for each finding that has one, the longest wait that its cause led to. */
#define PTS_MOMENTS                                                                                \
	"(SELECT * FROM (SELECT f.kind, f.rank AS named_rank, f.culprit, f.seconds, c.rank,"       \
	" c.waiter, c.worst_from_s AS from_s, c.worst_to_s AS to_s, row_number() OVER"             \
	"  (PARTITION BY f.rowid ORDER BY f.culprit IN (c.function, c.culprit) DESC,"              \
	"   c.seconds DESC) AS place"                                                              \
	" FROM findings f JOIN root_causes c ON c.rank = coalesce(f.rank, c.rank)"                 \
	"  AND c.cause = CASE f.kind WHEN 'imbalance' THEN 'compute' WHEN 'serial' THEN 'compute'" \
	"   WHEN 'cpu-contention' THEN 'preempted' WHEN 'binding' THEN 'preempted'"                \
	"   WHEN 'page-faults' THEN 'page-faults' WHEN 'memory-pressure' THEN 'reclaim'"           \
	"   WHEN 'io' THEN 'disk' WHEN 'network-loss' THEN 'retransmits' END"                      \
	" WHERE chosen(c.rank) AND c.worst_from_s NOT NULL) WHERE place = 1"                       \
	" ORDER BY seconds DESC LIMIT 8)"
#define PTS_MOST_FOCI 16

/* What to read. */
struct pts_detail_plan {
	struct pts_model model; /* Some of the ranks: chosen ones, and then their partners. */
	struct pts_span shown;	/* The page's axis, or a part of it. */
	struct pts_span read;	/* More than that, so that few calls are cut short. */
	/* Instants that findings point to. Where not all fits, what is nearest to them is kept. */
	int64_t foci[PTS_MOST_FOCI];
	size_t focus_count;
};

/* A step of a slice. */
struct pts_detail_call {
	struct pts_span span; /* With the computation before it. */
	int64_t enter, wait_ns;
	const struct pts_site *site;
	int32_t late_rank;
	uint8_t wait; /* Of enum pts_wait_kind. */
	bool is_unresolved, is_cut;
};

struct pts_detail_lane {
	const struct pts_rank *rank;
	bool is_shown;
	PTS_ARRAY(struct pts_detail_call) calls;
};

struct pts_detail_message {
	struct pts_span span;
	int64_t bytes;
	const struct pts_site *send_site, *receive_site; /* The first may be NULL. */
	int32_t src, dst;
};

struct pts_detail_sample {
	struct pts_span span; /* It ends when the sample was taken. */
	struct pts_line line;
	int32_t rank;
};

struct pts_detail_interval {
	struct pts_span span;
	const char *culprit; /* Of a preemption, if it is known. */
	int32_t rank;
};

typedef PTS_ARRAY(struct pts_detail_interval) pts_detail_intervals;

/* All but the messages are of main threads. Each rank's items are in order of time. */
struct pts_detail {
	struct pts_detail_plan plan;
	bool is_thinned; /* Calls within plan.shown were passed over. */
	PTS_ARRAY(struct pts_detail_lane) lanes;
	PTS_ARRAY(struct pts_detail_message) messages;
	PTS_ARRAY(struct pts_detail_sample) samples;
	pts_detail_intervals pauses; /* Off the CPU, outside MPI. */
	pts_detail_intervals preemptions, gaps;
};

/* Free plan->model.ranks.items, after a failure too. */
PTS_MUST_CHECK int pts_detail_plan(struct pts_detail_plan *plan, const struct pts_scope *scope,
				   struct pts_span axis, struct pts_err *err);

/* detail starts as zeros, and needs its release after a failure too. */
PTS_MUST_CHECK int pts_detail_read(struct pts_detail *detail, const struct pts_scope *scope,
				   struct pts_span axis, struct pts_err *err);
void pts_detail_release(struct pts_detail *detail);

#endif
