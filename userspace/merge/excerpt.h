/*
 * Some of one rank's events, packed in memory. They read like a recording in tracing windows: gaps
 * and anchors stand for what is left out. Their rows have no time or duration.
 */
#ifndef PTS_MERGE_EXCERPT_H
#define PTS_MERGE_EXCERPT_H

#include "merge/events.h"
#include "merge/span.h"

/* All zeros is an empty one; free(bytes.items) releases it. */
struct pts_excerpt {
	PTS_ARRAY(uint8_t) bytes;
	int64_t last_start_ns, events;
};

/* All zeros but for excerpt is its start. */
struct pts_excerpt_reader {
	const struct pts_excerpt *excerpt;
	size_t at;
	int64_t last_start_ns;
	struct pts_event_row row;
};

/* False without memory. */
bool pts_excerpt_add(struct pts_excerpt *excerpt, const struct pts_event *event);
/* False at the end. event has its rank. */
bool pts_excerpt_next(struct pts_excerpt_reader *reader, struct pts_event *event);

/* What to take of a rank. */
struct pts_excerpt_order {
	/* In order. Each is cut short where the rank has spent its events. */
	struct pts_span *pieces;
	size_t count;
	int64_t events; /* For each piece. What one leaves, the next may spend. */
};

/* Also takes a few events on both sides of each piece, as the partners of those within it. */
PTS_MUST_CHECK int pts_excerpt_take(struct pts_excerpt *excerpt, const struct pts_model *model,
				    const struct pts_rank *rank,
				    const struct pts_excerpt_order *order, struct pts_err *err);

#endif
