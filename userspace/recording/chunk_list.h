/*
 * The offsets of a stream's chunks. A long run has millions, so past 32 MiB in all the lists of a
 * process they go to a nameless file in TMPDIR. Functions return 0 or -errno.
 */
#ifndef PTS_RECORDING_CHUNK_LIST_H
#define PTS_RECORDING_CHUNK_LIST_H

#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

/* All zeros is an empty one. */
struct pts_chunk_list {
	size_t spilled; /* The first ones, which are in the file. */
	int64_t first_block, next_block;
	PTS_ARRAY(int64_t) recent;
};

/* All zeros is the start of any list. */
struct pts_chunk_place {
	size_t index;
	int64_t block;
};

PTS_MUST_CHECK int pts_chunk_list_add(struct pts_chunk_list *list, int64_t offset);
void pts_chunk_list_release(struct pts_chunk_list *list);
/* Gives the offset at place, which it advances; or -1 at the end. */
PTS_MUST_CHECK int pts_chunk_list_next(const struct pts_chunk_list *list,
				       struct pts_chunk_place *place, int64_t *offset);

#endif
