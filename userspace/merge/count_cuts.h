/*
 * Counters are logged at each flush, which in a long job are minutes apart. The edge of a time
 * window cuts one such interval in two. Events tell on which side the traced calls fell, and the
 * others are spread evenly over the time that was not traced.
 */
#ifndef PTS_MERGE_COUNT_CUTS_H
#define PTS_MERGE_COUNT_CUTS_H

#include "merge/windows.h"

enum pts_cut_part {
	PTS_CUT_WHOLE,	/* The interval, with the flush that ends it. */
	PTS_CUT_BEFORE, /* As much of it as precedes the edge. */
	PTS_CUT_PARTS
};

struct pts_cut {
	const struct pts_rank *rank;
	struct pts_span parts[PTS_CUT_PARTS];
	int64_t untraced_ns[PTS_CUT_PARTS]; /* Summed over threads. */
	struct pts_windows thread[PTS_CUT_PARTS];
};

PTS_MUST_CHECK int pts_cut_find(struct pts_cut *cut, const struct pts_rank *rank, int64_t edge_ns,
				struct pts_err *err);
/* Takes the rank's events, thread by thread. calls are the rank's. */
void pts_cut_add(struct pts_cut *cut, const struct pts_event_row *row);
void pts_cut_end_thread(struct pts_cut *cut, const struct pts_model *model,
			struct pts_traced calls);

/* One figure in the interval. */
struct pts_cut_figure {
	int64_t counted, traced, traced_before;
	bool is_local; /* Its calls leave no event, in a tracing window or not. */
};

/* How much of what was counted precedes the edge. */
int64_t pts_cut_before(const struct pts_cut *cut, struct pts_cut_figure figure);

#endif
