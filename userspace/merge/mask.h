/*
 * A set of spans: the time that figures cover. Wherever a mask is read, NULL stands for all time,
 * so a recording without pauses pays one test of a pointer.
 */
#ifndef PTS_MERGE_MASK_H
#define PTS_MERGE_MASK_H

#include "merge/span.h"

#define PTS_ALL_TIME ((struct pts_span){ -2 * PTS_TIME_LIMIT, 2 * PTS_TIME_LIMIT })

struct pts_mask_piece {
	struct pts_span span;
	int64_t before_ns; /* The length of the earlier pieces. */
};

/* All zeros is an empty one. */
struct pts_mask {
	PTS_ARRAY(struct pts_mask_piece) pieces; /* Once settled: in order, and apart. */
};

void pts_mask_release(struct pts_mask *mask);
#define pts_drop_mask pts_mask_release

/* Spans may come in any order, and overlap. These give false without memory. */
bool pts_mask_add(struct pts_mask *mask, struct pts_span span);
/* Adds what other has of span. */
bool pts_mask_add_part(struct pts_mask *mask, const struct pts_mask *other, struct pts_span span);
/* Adds what other lacks of span. */
bool pts_mask_add_rest(struct pts_mask *mask, const struct pts_mask *other, struct pts_span span);
/* Between adding and reading. */
void pts_mask_settle(struct pts_mask *mask);

/* The index of the first piece that ends after ns, or their count. mask is not NULL. */
size_t pts_mask_find(const struct pts_mask *mask, int64_t ns);
/* How much of it precedes ns. mask is not NULL. */
int64_t pts_mask_before(const struct pts_mask *mask, int64_t ns);

/* The first part of span that the mask has: empty, at the end of span, if there is none. */
struct pts_span pts_mask_first(const struct pts_mask *mask, struct pts_span span);

/* NOLINTBEGIN(bugprone-macro-parentheses): part is a name being declared. */
#define PTS_MASK_EACH(part, mask, span)                                                            \
	for (struct pts_span part = pts_mask_first(mask, span); part.from < part.to;               \
	     part = pts_mask_first(mask, (struct pts_span){ part.to, (span).to }))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool pts_mask_has(const struct pts_mask *mask, int64_t ns)
{
	if (!mask)
		return true;
	const size_t at = pts_mask_find(mask, ns);

	return at < mask->pieces.count && mask->pieces.items[at].span.from <= ns;
}

/* By its middle: the log rounds times, so a call can seem to reach out of the region around it. */
static inline bool pts_mask_has_call(const struct pts_mask *mask, struct pts_span call)
{
	return pts_mask_has(mask, call.from + (call.to - call.from) / 2);
}

/* span on a clock that runs only within the mask. */
static inline struct pts_span pts_mask_squeeze(const struct pts_mask *mask, struct pts_span span)
{
	if (!mask)
		return span;
	return (struct pts_span){ pts_mask_before(mask, span.from),
				  pts_mask_before(mask, span.to) };
}

/* How much of span the mask has. */
static inline int64_t pts_mask_ns(const struct pts_mask *mask, struct pts_span span)
{
	span = pts_mask_squeeze(mask, span);
	return span.to - span.from;
}

/* The same, within bounds. */
static inline int64_t pts_mask_overlap(const struct pts_mask *mask, struct pts_span span,
				       struct pts_span bounds)
{
	return pts_mask_ns(mask, pts_span_within(span, bounds));
}

/* The same from 0 to 1, which for an empty span is that of its instant. */
static inline double pts_mask_share(const struct pts_mask *mask, struct pts_span span,
				    struct pts_span bounds)
{
	if (span.to <= span.from)
		return pts_span_has(bounds, span.to) && pts_mask_has(mask, span.to);
	return (double)pts_mask_overlap(mask, span, bounds) / (double)(span.to - span.from);
}

/* From its first instant to its last. mask is not NULL. */
static inline struct pts_span pts_mask_hull(const struct pts_mask *mask)
{
	if (!mask->pieces.count)
		return (struct pts_span){ 0 };
	return (struct pts_span){ mask->pieces.items->span.from,
				  mask->pieces.items[mask->pieces.count - 1].span.to };
}

/* Whether the rank's figures for bounds cover this instant. */
static inline bool pts_rank_has(const struct pts_rank *rank, struct pts_span bounds, int64_t ns)
{
	return pts_span_has(bounds, ns) && pts_mask_has(rank->mask, ns);
}

/* The rank's wall time in a window. */
static inline int64_t pts_rank_wall_ns(const struct pts_rank *rank, struct pts_span window)
{
	return pts_mask_ns(rank->mask, pts_rank_span(rank, window));
}

/* What that lacks because recording was paused. */
static inline int64_t pts_rank_paused_ns(const struct pts_rank *rank, struct pts_span window)
{
	return pts_mask_ns(rank->region, pts_rank_span(rank, window)) -
	       pts_rank_wall_ns(rank, window);
}

/* A rank that never enters the chosen region has no rows in the tables. */
static inline bool pts_rank_is_left_out(const struct pts_rank *rank)
{
	return rank->region && !rank->region->pieces.count;
}

#endif
