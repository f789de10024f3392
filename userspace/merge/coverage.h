/* The time that a thread's calls cover, counting a call made inside another only once. */
#ifndef PTS_MERGE_COVERAGE_H
#define PTS_MERGE_COVERAGE_H

#include "merge/span.h"

#define PTS_COVERAGE_DEPTH 4096

struct pts_covered {
	struct pts_span span;
	int64_t before; /* The time covered before it. */
};

/* All zeros is an empty one. Its size is fixed: the oldest calls are pooled to make room. */
struct pts_coverage {
	int64_t total;
	size_t count;
	struct pts_covered recent[PTS_COVERAGE_DEPTH];
};

/* Calls come in the order in which they returned. */
void pts_coverage_add(struct pts_coverage *coverage, struct pts_span call);

#endif
