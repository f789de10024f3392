/* Ingredients with their amounts, as samples add up. All zeros is an empty mix. */
#ifndef PTS_ANALYSIS_MIX_H
#define PTS_ANALYSIS_MIX_H

#include "analysis/slice.h"

struct pts_mix {
	PTS_ARRAY(struct pts_ingredient) parts; /* share is in ns. */
	double ns;
};

/*
 * part->share is in ns. A full mix no longer tells call paths apart, and forgets its smallest part
 * for a new one. False without memory.
 */
bool pts_mix_add(struct pts_mix *mix, const struct pts_ingredient *part);
/* Scales it down, so that what is added next counts for more. */
void pts_mix_limit(struct pts_mix *mix, double most_ns);

static inline void pts_mix_empty(struct pts_mix *mix)
{
	mix->parts.count = 0;
	mix->ns = 0;
}

#endif
