/*
 * What --region means within a slice. Slices run on outside the region, since that is often where
 * a wait inside it has its cause; each analysis then counts only what a lane's rank did inside.
 */
#ifndef PTS_ANALYSIS_SLICE_MASK_H
#define PTS_ANALYSIS_SLICE_MASK_H

#include "analysis/slice.h"
#include "merge/mask.h"

/* From 0 to 1; and 1 if no region is chosen. */
static inline double pts_call_share(const struct pts_lane *lane, const struct pts_step *step)
{
	const struct pts_mask *region = lane->rank->region;

	return region ? pts_mask_share(region, (struct pts_span){ step->enter, step->exit },
				       PTS_ALL_TIME)
		      : 1;
}

static inline bool pts_call_is_in_region(const struct pts_lane *lane, const struct pts_step *step)
{
	return pts_mask_has_call(lane->rank->region, (struct pts_span){ step->enter, step->exit });
}

/* The same of the computation before the call and between its polls. */
static inline double pts_work_share(const struct pts_lane *lane, const struct pts_step *step)
{
	if (!lane->rank->region)
		return 1;
	const struct pts_span lead = pts_step_lead(lane, step);
	const double work_ns = (double)step->work_ns, call = pts_call_share(lane, step);
	const double ns = (double)(lead.to - lead.from) + work_ns;

	return ns > 0 ? ((double)pts_mask_ns(lane->rank->region, lead) + call * work_ns) / ns
		      : call;
}

/* The region's part of a step that took ns, as recorded or replayed, with compute_ns in it. */
static inline double pts_step_region_ns(const struct pts_lane *lane, const struct pts_step *step,
					double ns, double compute_ns)
{
	return compute_ns * pts_work_share(lane, step) +
	       (ns - compute_ns) * pts_call_share(lane, step);
}

/* The share of the ingredients that were seen outside the region; but 0 if all were. */
static inline double pts_outside_share(const struct pts_ingredient *parts, int32_t count)
{
	double outside = 0, inside = 0;

	for (int32_t i = 0; i < count; i++)
		*(parts[i].is_outside ? &outside : &inside) += parts[i].share;
	return inside > 0 && outside < 1 ? outside : 0;
}

/* An ingredient's share of the time within the region. */
static inline double pts_inside_share(const struct pts_ingredient *part, double outside)
{
	if (outside <= 0)
		return part->share;
	return part->is_outside ? 0 : part->share / (1 - outside);
}

#endif
