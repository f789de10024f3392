/*
 * Estimates how much memory some code ranges over, from how often its sampled pages repeat: with d
 * different pages seen so far out of N, the next is a repeat with a chance of d / N.
 */
#ifndef PTS_MERGE_FOOTPRINT_H
#define PTS_MERGE_FOOTPRINT_H

#include <stdbool.h>

#include "base/array.h"
#include "recording/records.h"

struct pts_repeats {
	double count;
	double chances; /* The sum of d. */
	double hot;	/* The sum over accesses of the pages or blocks that were set aside. */
};

/* All zeros is an empty one. Its memory is bounded; free(batch.items) releases it. */
struct pts_footprint {
	PTS_ARRAY(uint32_t) batch;
	int64_t accesses;
	struct pts_repeats pages, blocks;
};

/* Room to count in, for any number of footprints. It is all zeros between calls. */
struct pts_footprint_room {
	struct pts_block_count {
		uint16_t accesses, pages_seen;
	} blocks[PTS_PAGE_HASHES / PTS_BLOCK_PAGES];
};

/* In bytes, with a 95% interval. high is INFINITY if the samples set no limit. */
struct pts_footprint_size {
	double likely, low, high;
};

/* page is that of a sample. False without memory. */
bool pts_footprint_add(struct pts_footprint *footprint, struct pts_footprint_room *room,
		       int64_t page);
/* False if the accesses are too few. */
bool pts_footprint_estimate(struct pts_footprint *footprint, struct pts_footprint_room *room,
			    struct pts_footprint_size *out);

#endif
