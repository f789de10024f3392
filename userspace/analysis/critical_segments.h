/* The critical path as a bounded list of its stays on ranks: the table critical_segments. */
#ifndef PTS_ANALYSIS_CRITICAL_SEGMENTS_H
#define PTS_ANALYSIS_CRITICAL_SEGMENTS_H

#include "merge/database.h"
#include "merge/span.h"

#define PTS_MAX_SEGMENTS 4000

struct pts_segment {
	struct pts_span span;
	int rank;
	const struct pts_site *arrival;
	int64_t rank_ns, stays; /* Several stays are joined under the rank that had most of them. */
};

/* All zeros is an empty list. */
struct pts_segments {
	struct pts_segment items[PTS_MAX_SEGMENTS];
	size_t count;
	struct pts_segment open; /* The stay that may yet go on. */
	int64_t grain;		 /* Neighbours are joined while they last no longer than this. */
};

/* Spans come in order of time. arrival may be NULL. */
void pts_segments_add(struct pts_segments *segments, struct pts_span span, int rank,
		      const struct pts_site *arrival);
void pts_segments_write(struct pts_segments *segments, struct pts_db *db);

#endif
