#include "analysis/lookouts.h"

#include "base/parallel.h"

#define SIGHTINGS_AHEAD (1 << 20) /* Of all lanes together. */
/* Each lookout names the frames of its ranks' nodes, which neighbours share. */
#define RANKS_PER_LOOKOUT 32

int pts_lookouts_open(struct pts_lookouts *lookouts, const struct pts_examination *examination,
		      struct pts_err *err)
{
	const int64_t ranks = (int64_t)examination->model->ranks.count;

	lookouts->unknown = pts_namer_intern(examination->namer, PTS_UNKNOWN_CODE);
	lookouts->count = pts_clamp(ranks / RANKS_PER_LOOKOUT, 1,
				    pts_min(pts_usable_cpus(), PTS_MOST_LOOKOUTS));
	for (size_t i = 0; i < lookouts->count; i++) {
		struct pts_stack_names *stacks =
			i ? pts_stacks_create_beside(lookouts->items[0].spotter.stacks)
			  : pts_stacks_create(examination->namer);

		lookouts->items[i].spotter =
			(struct pts_spotter){ examination, stacks, lookouts->unknown,
					      1 + SIGHTINGS_AHEAD / (ranks + 16) };
		if (!stacks || !lookouts->unknown)
			return pts_fail_memory(err);
	}
	return 0;
}

void pts_lookouts_clear(struct pts_lookouts *lookouts)
{
	PTS_EACH(sightings, &lookouts->lanes)
		pts_sightings_release(sightings);
	free(lookouts->lanes.items);
	for (size_t i = lookouts->count; i--;) {
		pts_stacks_free(lookouts->items[i].spotter.stacks);
		pts_table_clear(&lookouts->items[i].spotter.causes);
	}
}

static void reach_share(void *context, size_t index)
{
	struct pts_lookouts *lookouts = context;
	struct pts_lookout *lookout = &lookouts->items[index];
	const size_t lanes = lookouts->slice->lanes.count;
	const size_t end = lanes * (index + 1) / lookouts->count;

	for (size_t i = lanes * index / lookouts->count; !lookout->rc && i < end; i++) {
		const struct pts_lane *lane = &lookouts->slice->lanes.items[i];
		struct pts_sightings *sightings = &lookouts->lanes.items[i];

		sightings->rank = lane->rank;
		sightings->tid = lane->tid;
		if (lane->steps.count)
			lookout->rc = pts_sightings_reach(sightings, &lookout->spotter,
							  pts_lane_span(lane), &lookout->err);
	}
}

int pts_lookouts_reach(struct pts_lookouts *lookouts, const struct pts_slice *slice,
		       struct pts_err *err)
{
	if (slice->lanes.count > lookouts->lanes.count &&
	    !PTS_EXTEND(&lookouts->lanes, slice->lanes.count - lookouts->lanes.count))
		return pts_fail_memory(err);
	lookouts->slice = slice;
	pts_parallel_tasks(lookouts->count, reach_share, lookouts);
	for (size_t i = 0; i < lookouts->count; i++) {
		if (lookouts->items[i].rc) {
			*err = lookouts->items[i].err;
			return lookouts->items[i].rc;
		}
	}
	return 0;
}
