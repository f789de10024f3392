/* Works out what the intervals of a slice were made of, from samples and what the kernel saw. */
#ifndef PTS_ANALYSIS_REGIONS_H
#define PTS_ANALYSIS_REGIONS_H

#include "analysis/examine.h"

struct pts_regions;

/* examination must outlive *out. */
PTS_MUST_CHECK int pts_regions_open(const struct pts_examination *examination,
				    struct pts_regions **out, struct pts_err *err);
void pts_regions_free(struct pts_regions *regions); /* Accepts NULL. */
PTS_DEFINE_DROP(regions, struct pts_regions, pts_regions_free)

/*
 * Replaces slice->regions, whose array stays the slice's to free, and sets before and inside of
 * every step. Slices come in order of time. Ingredients are valid until the next call.
 *
 * Every step gets a region before it, with at least one ingredient. The region inside a call is of
 * the whole call: what the kernel has no part in is PTS_CAUSE_COMPUTE in the MPI function.
 */
PTS_MUST_CHECK int pts_regions_assign(struct pts_regions *regions, struct pts_slice *slice,
				      struct pts_err *err);

/* As in root_causes.cause. */
const char *pts_cause_name(enum pts_cause cause);

#endif
