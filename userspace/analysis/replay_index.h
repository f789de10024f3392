/* Numbers keys of three words from 0. It is asked once a step, for which pts_table is too slow. */
#ifndef PTS_ANALYSIS_REPLAY_INDEX_H
#define PTS_ANALYSIS_REPLAY_INDEX_H

#include <stdint.h>
#include <string.h>

#include "base/table.h"

#define PTS_INDEX_SLOT_BITS 10

struct pts_index_key {
	const void *first, *second;
	uint64_t third;
};

/* A table with a cache before it. All zeros is an empty one. */
struct pts_index {
	struct pts_table table;
	struct pts_index_slot {
		struct pts_index_key key;
		int32_t number_plus_1;
	} slots[1 << PTS_INDEX_SLOT_BITS];
};

/* A new key gets the next number. Gives -1 without memory. */
static inline int32_t pts_index_of(struct pts_index *index, struct pts_index_key key)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t hash =
		(((uintptr_t)key.first * odd + (uintptr_t)key.second) * odd + key.third) * odd;
	struct pts_index_slot *slot = &index->slots[hash >> (64 - PTS_INDEX_SLOT_BITS)];

	if (!slot->number_plus_1 || memcmp(&slot->key, &key, sizeof(key)) != 0) {
		int32_t *kept =
			pts_table_obtain(&index->table, &key, sizeof(key), sizeof(*kept), NULL);

		if (!kept)
			return -1;
		*kept = *kept ?: (int32_t)pts_table_count(&index->table);
		*slot = (struct pts_index_slot){ key, *kept };
	}
	return slot->number_plus_1 - 1;
}

static inline void pts_index_clear(struct pts_index *index)
{
	pts_table_clear(&index->table);
	memset(index->slots, 0, sizeof(index->slots));
}

#endif
