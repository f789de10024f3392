/* Stretches that are cut out of an axis of time, so that what follows them moves up. */
#ifndef PTS_MERGE_EXCISIONS_H
#define PTS_MERGE_EXCISIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct pts_excision {
	int64_t from, to;
	int64_t before_ns; /* The length of the earlier ones. */
};

/* All zeros has none. free(list.items) releases it. */
struct pts_excisions {
	PTS_ARRAY(struct pts_excision) list;
	int64_t total_ns;
};

/* In any order; they may overlap. False without memory. */
bool pts_excisions_add(struct pts_excisions *cuts, int64_t from, int64_t to);
/* Sorts and joins them, as the functions below need. */
void pts_excisions_finish(struct pts_excisions *cuts);

bool pts_excisions_have(const struct pts_excisions *cuts, int64_t time);
/* time, less all that is cut out before it. Never falls as time rises. */
int64_t pts_excisions_apply(const struct pts_excisions *cuts, int64_t time);

#endif
