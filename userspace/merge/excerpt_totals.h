/* What the shim keeps of a rank between two windows, kept again while an excerpt skips events. */
#ifndef PTS_MERGE_EXCERPT_TOTALS_H
#define PTS_MERGE_EXCERPT_TOTALS_H

#include "merge/excerpt.h"

#define PTS_RECENT_KEYS 64
#define PTS_RECENT_POSTS 256

/* By int64_t. A table alone is too slow to ask for each event. */
struct pts_quick_table {
	struct pts_table all;
	struct {
		int64_t key;
		void *value;
	} recent[PTS_RECENT_KEYS];
};

struct pts_open_post {
	int64_t request, comm, peer, tag;
};

/* Every function that returns bool gives false without memory. */
struct pts_running_totals {
	struct pts_quick_table comm_keys, peers;
	struct pts_open_post posts[PTS_RECENT_POSTS]; /* By request, which is 0 in a free one. */
	struct pts_table older_posts;
	struct pts_gaps gaps; /* Those of the recording. */
	int64_t resumptions;
	bool are_receives_in_doubt;
};

/* totals starts as zeros, and needs clearing after a failure too. */
PTS_MUST_CHECK int pts_running_totals_open(struct pts_running_totals *totals,
					   const struct pts_rank *rank, struct pts_err *err);
void pts_running_totals_clear(struct pts_running_totals *totals);
/* Takes each event. If excerpt is not NULL, adds the event to it, after any anchor that is due. */
bool pts_running_totals_add(struct pts_running_totals *totals, const struct pts_event *event,
			    struct pts_excerpt *excerpt);
/* Adds to excerpt a gap from from_ns to the event, and the receives that are open then. */
bool pts_running_totals_resume(struct pts_running_totals *totals, int64_t from_ns,
			       const struct pts_event *event, struct pts_excerpt *excerpt);

#endif
