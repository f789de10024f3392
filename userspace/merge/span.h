/* A stretch of time, in ns since the job started. It includes from and excludes to. */
#ifndef PTS_MERGE_SPAN_H
#define PTS_MERGE_SPAN_H

#include <math.h>

#include "base/clock.h"
#include "merge/profile.h"

struct pts_span {
	int64_t from, to;
};

static inline bool pts_span_has(struct pts_span span, int64_t ns)
{
	return ns >= span.from && ns < span.to;
}

/* The part of span within bounds: empty, at the nearer end of span, if there is none. */
static inline struct pts_span pts_span_within(struct pts_span span, struct pts_span bounds)
{
	int64_t from = pts_clamp(bounds.from, span.from, span.to);

	return (struct pts_span){ from, pts_clamp(bounds.to, from, span.to) };
}

static inline int64_t pts_span_overlap(struct pts_span a, struct pts_span b)
{
	struct pts_span common = pts_span_within(a, b);

	return common.to - common.from;
}

static inline struct pts_span pts_window_span(const struct pts_window *window)
{
	const double limit = 2.0 * PTS_TIME_LIMIT;

	return (struct pts_span){
		llround(fmin(fmax(window->from_s * PTS_NS_PER_S, -limit), limit)),
		llround(fmax(fmin(window->to_s * PTS_NS_PER_S, limit), -limit)),
	};
}

/* What ended at time, in a node's log, after lasting for duration. */
static inline struct pts_span pts_node_span_until(const struct pts_node *node, int64_t time,
						  int64_t duration)
{
	return (struct pts_span){ pts_node_time(node, pts_add(time, -pts_duration(duration))),
				  pts_node_time(node, time) };
}

/* What the profiles of a rank cover. */
static inline struct pts_span pts_rank_span(const struct pts_rank *rank, struct pts_span window)
{
	return pts_span_within((struct pts_span){ rank->start_ns, rank->end_ns }, window);
}

/* In a live log, the end of the rank's span for which its main thread has been off the CPU. */
static inline struct pts_span pts_rank_silence(const struct pts_rank *rank)
{
	return (struct pts_span){ rank->end_ns - rank->silent_ns, rank->end_ns };
}

#endif
