/* When a node or a process was not being recorded, and what that leaves of a span of time. */
#ifndef PTS_AGENT_PAUSES_H
#define PTS_AGENT_PAUSES_H

#include <stdbool.h>

#include "base/array.h"
#include "recording/writer.h"

/* All zeros is one that has never been paused. Times are the log's. */
struct pts_pauses {
	PTS_ARRAY(int64_t) edges; /* Beginnings and ends in turn. The oldest are forgotten. */
};

/* Adds an edge and logs it for the process, or with 0 for the node, unless it changes nothing. */
void pts_pauses_set(struct pts_pauses *pauses, bool is_paused, int64_t time,
		    struct pts_writer *writer, uint32_t process);

static inline bool pts_pauses_hold_now(const struct pts_pauses *pauses)
{
	return pauses->edges.count % 2;
}

bool pts_pauses_hold_at(const struct pts_pauses *pauses, int64_t time);
/*
 * Moves *from to the first instant at which neither holds, and returns when one does again. Neither
 * result lies beyond limit, and they are equal only there.
 */
int64_t pts_pauses_next_span(const struct pts_pauses *one, const struct pts_pauses *other,
			     int64_t *from, int64_t limit);

#endif
