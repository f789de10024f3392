#include "analysis/regions.h"

#include "analysis/lookouts.h"
#include "analysis/standstills.h"

#define MAX_POOLS (1 << 18)
#define OWN_SAMPLES 16	/* An interval with so many needs no pool. */
#define PAST_SAMPLES 64 /* What earlier slices count for in a pool, at most. */
#define ANY_LENGTH (-1)
#define RECENT_POOLS 256
#define LEAST_STANDSTILL_NS 2000000

struct pool_key {
	const struct pts_site *after, *before;
	int32_t lane, magnitude;
};

struct pool {
	struct pts_mix mix;
	int64_t slice;	/* The last that used it. */
	int32_t region; /* In that slice, or PTS_NOWHERE. */
};

/* Time off the CPU, or in the kernel during a call. */
struct stall {
	int64_t slot; /* Twice the step, and 1 more inside its call. */
	struct pts_ingredient what;
	bool is_pooled; /* It stands for many short ones, here and in intervals like this. */
};

struct pts_regions {
	struct pts_lookouts lookouts;
	struct pts_standstills standstills;
	PTS_ARRAY(struct pts_table) pools; /* By lane: one table for all would not fit the cache. */
	size_t pool_count;
	PTS_ARRAY(struct pts_ingredient) ingredients; /* Of the slice's regions, in their order. */
	int64_t slices;
	bool lacks_memory;

	/* Of the lane at hand. */
	struct pts_slice *slice;
	struct pts_lane *lane;
	struct pts_sightings *sightings;
	int32_t lane_index, profile;
	double period_ns;
	PTS_ARRAY(struct stall) stalls; /* By slot. */
	size_t next_stall;
	struct pts_mix own, held;
	struct recent {
		struct pool_key key;
		int64_t slice;
		int32_t region;
	} recent[RECENT_POOLS];
};

const char *pts_cause_name(enum pts_cause cause)
{
	static const char *const names[PTS_CAUSES] = { "compute", "preempted", "page-faults",
						       "reclaim", "disk",      "retransmits",
						       "asleep" };

	return names[cause];
}

int pts_regions_open(const struct pts_examination *examination, struct pts_regions **out,
		     struct pts_err *err)
{
	PTS_AUTO(regions) struct pts_regions *regions = calloc(1, sizeof(*regions));

	if (!regions)
		return pts_fail_memory(err);
	int rc = pts_lookouts_open(&regions->lookouts, examination, err)
			 ?: pts_standstills_load(examination, &regions->standstills, err);

	if (!rc)
		*out = PTS_MOVE(regions);
	return rc;
}

static void forget_pools(struct pts_regions *regions)
{
	PTS_EACH(pools, &regions->pools) {
		PTS_TABLE_EACH(struct pool, pool, pools)
			free(pool->mix.parts.items);
		pts_table_clear(pools);
	}
	regions->pool_count = 0;
}

static struct pts_table *pools_of_lane(const struct pts_regions *regions)
{
	return &regions->pools.items[regions->lane_index];
}

void pts_regions_free(struct pts_regions *regions)
{
	if (!regions)
		return;
	forget_pools(regions);
	pts_lookouts_clear(&regions->lookouts);
	free(regions->standstills.list.items);
	free(regions->pools.items);
	free(regions->ingredients.items);
	free(regions->stalls.items);
	free(regions->own.parts.items);
	free(regions->held.parts.items);
	free(regions);
}

static void add(struct pts_regions *regions, struct pts_mix *mix, const struct pts_ingredient *part)
{
	regions->lacks_memory |= !pts_mix_add(mix, part);
}

static void copy_parts(struct pts_regions *regions, const struct pts_mix *mix, double share)
{
	if (share <= 0)
		return;
	PTS_EACH(part, &mix->parts) {
		struct pts_ingredient *copy = PTS_PUSH(&regions->ingredients);

		regions->lacks_memory |= !copy;
		if (!copy)
			return;
		*copy = *part;
		copy->share *= share / mix->ns;
	}
}

/* held_share of the region is regions->held, and the rest is as in mix. */
static int32_t add_region(struct pts_regions *regions, const struct pts_mix *mix, double held_share)
{
	struct pts_region *region = PTS_PUSH(&regions->slice->regions);
	size_t first = regions->ingredients.count;

	regions->lacks_memory |= !region;
	if (!region)
		return PTS_NOWHERE;
	copy_parts(regions, &regions->held, held_share);
	copy_parts(regions, mix, 1 - held_share);
	region->count = (int32_t)(regions->ingredients.count - first);
	region->lane = regions->lane_index;
	return (int32_t)regions->slice->regions.count - 1;
}

static int32_t add_plain_region(struct pts_regions *regions, const char *function,
				double held_share)
{
	struct pts_ingredient only = { PTS_CAUSE_COMPUTE, function, NULL, 1 };

	return add_region(regions, &(struct pts_mix){ { &only, 1 }, 1 }, held_share);
}

/* The work between polls counts with the computation before them. */
static double slot_ns(const struct pts_lane *lane, int64_t slot)
{
	const struct pts_step *step = &lane->steps.items[slot / 2];
	const struct pts_span lead = pts_step_lead(lane, step);

	return (double)(slot % 2 ? step->exit - step->enter : lead.to - lead.from + step->work_ns);
}

static int64_t slot_at(const struct pts_lane *lane, int64_t ns)
{
	size_t low = 0;

	for (size_t high = lane->steps.count - 1; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (lane->steps.items[middle].exit < ns)
			low = middle + 1;
		else
			high = middle;
	}
	const struct pts_step *step = &lane->steps.items[low];

	return 2 * (int64_t)low + (ns > step->enter && step->site);
}

/* The timer notices a stall only at the next sample, so the longest interval near it is taken. */
static struct stall place_stall(const struct pts_regions *regions, const struct pts_sighting *seen)
{
	const struct pts_lane *lane = regions->lane;
	const char *sampler = lane->rank->node->sampler;
	const int probes = sampler && !strcmp(sampler, "timer") ? 8 : 0;
	const int64_t mask = seen->is_outside_mpi ? ~INT64_C(1) : ~INT64_C(0);
	const int64_t middle = seen->at - (int64_t)(seen->what.share / 2);
	int64_t slot = slot_at(lane, middle) & mask;

	for (int i = 1; i <= probes; i++) {
		int64_t other =
			slot_at(lane, middle - (int64_t)(regions->period_ns * i / probes)) & mask;

		if (slot_ns(lane, slot) < seen->what.share &&
		    slot_ns(lane, other) > slot_ns(lane, slot))
			slot = other;
	}
	if (slot_ns(lane, slot) >= seen->what.share * (probes ? 0.5 : 0.9))
		return (struct stall){ slot, seen->what, false };
	return (struct stall){ slot_at(lane, seen->at) & mask, seen->what, true };
}

static int by_slot(const void *left, const void *right)
{
	return pts_compare(((const struct stall *)left)->slot, ((const struct stall *)right)->slot);
}

static void gather_stalls(struct pts_regions *regions, struct pts_span span)
{
	regions->stalls.count = 0;
	for (int kind = PTS_FEED_KERNEL; kind < PTS_FEEDS; kind++) {
		const struct pts_sighting *seen;

		while ((seen = pts_feed_take(&regions->sightings->feeds[kind], span.to))) {
			if (seen->at <= span.from)
				continue;
			struct stall stall = place_stall(regions, seen);

			if (kind == PTS_FEED_KERNEL)
				stall.slot = slot_at(regions->lane, seen->at) | 1;
			/* To sleep in a call is only a way to wait. */
			if (stall.slot % 2 && stall.what.cause == PTS_CAUSE_ASLEEP)
				continue;
			struct stall *kept = PTS_PUSH(&regions->stalls);

			regions->lacks_memory |= !kept;
			if (kept)
				*kept = stall;
		}
	}
	if (regions->stalls.count)
		qsort(regions->stalls.items, regions->stalls.count, sizeof(struct stall), by_slot);
}

/* Slots come in order. Fills held, and starts own with the stalls that are like samples. */
static void take_stalls(struct pts_regions *regions, int64_t slot)
{
	pts_mix_empty(&regions->held);
	pts_mix_empty(&regions->own);
	for (; regions->next_stall < regions->stalls.count; regions->next_stall++) {
		const struct stall *stall = &regions->stalls.items[regions->next_stall];

		if (stall->slot > slot)
			return;
		if (stall->slot == slot)
			add(regions,
			    stall->is_pooled && slot % 2 == 0 ? &regions->own : &regions->held,
			    &stall->what);
	}
}

static double held_share(const struct pts_regions *regions, int64_t slot)
{
	return regions->held.ns > 0 ? fmin(1, regions->held.ns / slot_ns(regions->lane, slot)) : 0;
}

/* Lengths within a factor of 4 are pooled, so that a delay now and then keeps its own functions. */
static struct pool_key key_of(const struct pts_regions *regions, int64_t index)
{
	const struct pts_step *step = &regions->lane->steps.items[index];
	double ns = slot_ns(regions->lane, 2 * index) - regions->held.ns;
	uint64_t microseconds = ns > 0 ? (uint64_t)(ns / 1024) : 0;

	return (struct pool_key){ index ? step[-1].site : NULL, step->site, regions->lane_index,
				  (64 - __builtin_clzll(microseconds | 1)) / 2 };
}

static void refresh(const struct pts_regions *regions, struct pool *pool)
{
	if (pool->slice == regions->slices)
		return;
	pts_mix_limit(&pool->mix, PAST_SAMPLES * regions->period_ns);
	pool->slice = regions->slices;
	pool->region = PTS_NOWHERE;
}

static void pour(struct pts_regions *regions, struct pool_key key)
{
	bool is_new;
	struct pool *pool =
		pts_table_obtain(pools_of_lane(regions), &key, sizeof(key), sizeof(*pool), &is_new);

	regions->lacks_memory |= !pool;
	if (!pool)
		return;
	regions->pool_count += is_new;
	refresh(regions, pool);
	PTS_EACH(part, &regions->own.parts)
		add(regions, &pool->mix, part);
}

static void pool_samples(struct pts_regions *regions, int64_t index)
{
	struct pts_step *step = &regions->lane->steps.items[index];
	struct pts_feed *samples = &regions->sightings->feeds[PTS_FEED_SAMPLES];
	int count = 0;

	take_stalls(regions, 2 * index);
	for (const struct pts_sighting *seen; (seen = pts_feed_take(samples, step->exit));)
		if (seen->at >= regions->lane->from) {
			add(regions, &regions->own, &seen->what);
			count += count < OWN_SAMPLES;
		}
	step->before = PTS_NOWHERE;
	if (count == OWN_SAMPLES) {
		step->before = add_region(regions, &regions->own, held_share(regions, 2 * index));
	} else if (regions->own.parts.count) {
		struct pool_key key = key_of(regions, index);

		pour(regions, key);
		key.magnitude = ANY_LENGTH;
		pour(regions, key);
	}
}

/* Without samples of its kind, an interval is like any between its calls, or like the whole run. */
static int32_t pooled_region(struct pts_regions *regions, struct pool_key key, double held)
{
	struct pool *pool = pts_table_find(pools_of_lane(regions), &key, sizeof(key));
	const struct pts_mix *mix = &regions->sightings->profile;
	int32_t own = PTS_NOWHERE, *region = &regions->profile;

	key.magnitude = ANY_LENGTH;
	pool = pool ?: pts_table_find(pools_of_lane(regions), &key, sizeof(key));
	if (pool) {
		refresh(regions, pool);
		mix = &pool->mix;
		region = &pool->region;
	}
	if (held > 0)
		region = &own;
	if (*region == PTS_NOWHERE)
		*region = mix->ns > 0 ? add_region(regions, mix, held)
				      : add_plain_region(regions, regions->lookouts.unknown, held);
	return *region;
}

static int32_t region_before(struct pts_regions *regions, int64_t index)
{
	take_stalls(regions, 2 * index);

	const struct pool_key key = key_of(regions, index);

	if (regions->held.parts.count)
		return pooled_region(regions, key, held_share(regions, 2 * index));
	uint64_t hash =
		((uintptr_t)key.after * 31 + (uintptr_t)key.before + (uint64_t)key.magnitude) *
		UINT64_C(0x9e3779b97f4a7c15);
	struct recent *recent = &regions->recent[(hash >> 32) % RECENT_POOLS];

	if (recent->slice != regions->slices || memcmp(&recent->key, &key, sizeof(key)) != 0)
		*recent = (struct recent){ key, regions->slices, pooled_region(regions, key, 0) };
	return recent->region;
}

static void add_standstill(struct pts_regions *regions, const struct pts_step *step)
{
	const struct pts_span moving = { step->wait ? step->waited_until : step->enter,
					 step->exit };
	double ns = (double)(moving.to - moving.from) - regions->held.ns;

	if (ns < LEAST_STANDSTILL_NS)
		return;
	const struct pts_standstill *standstill = pts_standstill_of(
		&regions->standstills, regions->slice, regions->lane, step, moving);

	if (standstill)
		add(regions, &regions->held,
		    &(struct pts_ingredient){ PTS_CAUSE_RETRANSMITS, step->site->callee->name,
					      standstill->interface,
					      fmin(ns, (double)standstill->ns) });
}

static int32_t region_inside(struct pts_regions *regions, int64_t index)
{
	const struct pts_step *step = &regions->lane->steps.items[index];

	if (!step->site || step->exit <= step->enter)
		return PTS_NOWHERE;
	take_stalls(regions, 2 * index + 1);
	if (regions->standstills.list.count)
		add_standstill(regions, step);
	if (!regions->held.parts.count)
		return PTS_NOWHERE;
	return add_plain_region(regions, step->site->callee->name,
				held_share(regions, 2 * index + 1));
}

static void assign_lane(struct pts_regions *regions, int32_t index)
{
	struct pts_lane *lane = &regions->slice->lanes.items[index];
	const int64_t steps = (int64_t)lane->steps.count;

	regions->lane = lane;
	regions->lane_index = index;
	regions->profile = PTS_NOWHERE;
	regions->period_ns = 1e9 / fmax(1, lane->rank->node->rate_hz);
	regions->sightings = &regions->lookouts.lanes.items[index];
	gather_stalls(regions, pts_lane_span(lane));
	regions->next_stall = 0;
	for (int64_t i = 0; i < steps; i++)
		pool_samples(regions, i);
	regions->next_stall = 0;
	for (int64_t i = 0; i < steps; i++) {
		if (lane->steps.items[i].before == PTS_NOWHERE)
			lane->steps.items[i].before = region_before(regions, i);
		lane->steps.items[i].inside = region_inside(regions, i);
	}
}

int pts_regions_assign(struct pts_regions *regions, struct pts_slice *slice, struct pts_err *err)
{
	int rc = pts_lookouts_reach(&regions->lookouts, slice, err);

	if (rc)
		return rc;
	if (slice->lanes.count > regions->pools.count &&
	    !PTS_EXTEND(&regions->pools, slice->lanes.count - regions->pools.count))
		return pts_fail_memory(err);
	if (regions->pool_count > MAX_POOLS)
		forget_pools(regions);
	regions->slice = slice;
	regions->slices++;
	slice->regions.count = regions->ingredients.count = 0;
	for (size_t i = 0; i < slice->lanes.count; i++)
		if (slice->lanes.items[i].steps.count)
			assign_lane(regions, (int32_t)i);
	if (regions->lacks_memory)
		return pts_fail_memory(err);

	const struct pts_ingredient *next = regions->ingredients.items;

	PTS_EACH(region, &slice->regions) {
		region->ingredients = next;
		next += region->count;
	}
	return 0;
}
