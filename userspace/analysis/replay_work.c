/*
 * Balancing gives every rank the same computation. Where all ranks pass between two call sites
 * equally often, each such interval gets the mean of them, which leaves room for overlap where the
 * program had it. Other computation goes into its superstep's pool, of which each rank does an
 * equal part as the superstep begins: only there do all ranks work side by side for certain.
 */
#include "analysis/replay_work.h"

#include "analysis/slice_mask.h"

#include <sys/param.h>

/* A small message that takes this many latencies has queued behind large ones. */
#define QUEUED 10

static void close_visits(struct pts_work_passage *passage)
{
	if (!passage->visits)
		return;
	passage->fewest = passage->lanes ? MIN(passage->fewest, passage->visits) : passage->visits;
	passage->most = MAX(passage->most, passage->visits);
	passage->count += passage->visits;
	passage->lanes++;
	passage->visits = 0;
}

static bool find_lane_passages(struct pts_work *work, const struct pts_stage *stage, int32_t index)
{
	const struct pts_lane *lane = &stage->slice->lanes.items[index];
	int32_t world = pts_cast_of(stage->cast, lane)->world;
	int32_t mark = pts_graph_step(&stage->own.script.graph, index, 0);
	struct pts_index_key key = { .third = (uint64_t)world };

	PTS_EACH(step, &lane->steps) {
		key.first = key.second;
		key.second = step->site ? step->site->label : NULL;

		int32_t number = pts_index_of(&work->passage_index, key);

		if (number < 0 ||
		    ((size_t)number == work->passages.count && !PTS_PUSH(&work->passages)))
			return false;
		struct pts_work_passage *passage = &work->passages.items[number];

		if (passage->last_lane != index)
			close_visits(passage);
		passage->world = world;
		passage->last_lane = index;
		passage->visits++;
		work->passage_of.items[mark++] = number;
	}
	return true;
}

bool pts_work_find_passages(struct pts_work *work, const struct pts_stage *stage)
{
	pts_index_clear(&work->passage_index);
	work->passages.count = work->passage_of.count = 0;
	if (!PTS_EXTEND(&work->passage_of, stage->own.legs.count))
		return false;
	for (size_t i = 0; i < stage->slice->lanes.count; i++)
		if (stage->slice->lanes.items[i].is_main &&
		    !find_lane_passages(work, stage, (int32_t)i))
			return false;
	PTS_EACH(passage, &work->passages)
		close_visits(passage);
	return true;
}

/* Whether all ranks of its world leave it in this slice, and so can begin a pool together. */
static bool begins_pool(const struct pts_stage *stage, const struct pts_meeting *meeting)
{
	const struct pts_slice *slice = stage->slice;

	for (int32_t i = 0; i < meeting->members; i++) {
		const struct pts_member *member = &slice->members.items[meeting->first_member + i];

		if (!pts_member_synchronizes(slice, member) || !pts_party_is_here(member->leave) ||
		    !slice->lanes.items[member->leave.lane].is_main)
			return false;
	}
	return meeting->members == meeting->size;
}

bool pts_work_find_pools(struct pts_work *work, const struct pts_stage *stage)
{
	const struct pts_slice *slice = stage->slice;
	const struct pts_graph *graph = &stage->own.script.graph;

	work->pool_of.count = 0;
	if (!PTS_EXTEND(&work->pool_of, stage->own.legs.count))
		return false;
	int32_t *pool_of = work->pool_of.items, pool = (int32_t)stage->cast->worlds.count;

	PTS_EACH(meeting, &slice->meetings) {
		const int32_t members = begins_pool(stage, meeting) ? meeting->members : 0;

		for (int32_t i = 0; i < members; i++) {
			struct pts_party leave =
				slice->members.items[meeting->first_member + i].leave;

			pool_of[pts_graph_step(graph, leave.lane, leave.step) + 1] = pool;
		}
		pool++;
	}
	for (int32_t i = 0; i < (int32_t)slice->lanes.count; i++) {
		const struct pts_lane *lane = &slice->lanes.items[i];
		int32_t *own = &pool_of[pts_graph_step(graph, i, 0)];

		own[0] = pts_cast_of(stage->cast, lane)->world;
		for (size_t step = 1; step <= lane->steps.count; step++)
			own[step] = own[step] ?: own[step - 1];
	}
	return true;
}

/* The edge of a slice may cut one visit off, which matters little if there are many. */
static bool is_common(const struct pts_stage *stage, const struct pts_work_passage *passage)
{
	return passage->lanes == stage->cast->worlds.items[passage->world].ranks &&
	       passage->most - passage->fewest <= (passage->fewest >= 16);
}

/*
 * One sample in the kernel can claim a whole short interval. Among many ranks that befalls one in
 * each step, which with its even share on top would seem to hold up all the others.
 */
static bool is_sampled(enum pts_cause cause)
{
	return cause == PTS_CAUSE_PAGE_FAULTS || cause == PTS_CAUSE_RECLAIM;
}

static struct pts_work_region weigh_region(const struct pts_stage *stage,
					   const struct pts_scenario *scenario, int32_t index)
{
	const struct pts_region *region = &stage->slice->regions.items[index];
	bool is_shared = (scenario->balances || scenario->spreads_serial) &&
			 stage->slice->lanes.items[region->lane].is_main;
	double kept = 0, evened = 0, spread = 0, blurred = 0, held = 0, all_held = 0;
	const double outside = pts_outside_share(region->ingredients, region->count);

	for (int32_t i = 0; i < region->count; i++) {
		const struct pts_ingredient *part = &region->ingredients[i];
		const double recorded = pts_inside_share(part, outside);
		double share = scenario->removed >> part->cause & 1 ? 0 : recorded;

		if (pts_cause_holds_up(part->cause)) {
			all_held += recorded;
			held += share;
		} else if (scenario->stretch) {
			share *= scenario->stretch(scenario->context, part);
		}
		if (is_shared && scenario->balances && is_sampled(part->cause))
			blurred += share;
		else if (pts_cause_holds_up(part->cause) || !is_shared)
			kept += share;
		else if (pts_serial_has(&stage->serial, stage->slice, index, part))
			*(scenario->spreads_serial ? &spread : &kept) += share;
		else
			*(scenario->balances ? &evened : &kept) += share;
	}
	return (struct pts_work_region){ (float)kept, (float)evened, (float)spread, (float)blurred,
					 all_held > 0 ? (float)(held / all_held) : 1 };
}

static struct pts_price with_total(struct pts_price price, double total)
{
	price.after = (float)fmax(fmin(price.after, total), 0);
	price.lag = (float)fmax(total - price.after, 0);
	return price;
}

static struct pts_price change_price(const struct pts_stage *stage,
				     const struct pts_scenario *scenario, struct pts_price price)
{
	double latency = stage->own.routes[price.reach].latency;
	double total = price.lag + price.after, bare = fmax(price.hops, 1) * latency;

	if (scenario->has_ideal_network ||
	    (scenario->frees_small_messages && price.is_small && !price.is_barrier))
		return (struct pts_price){ 0 };
	if (scenario->machine || (stage->cast->has_nodes && price.reach == PTS_WITHIN))
		return price;
	/* What the bytes take at the new bandwidth is up to the links. */
	if (scenario->bandwidth > 0 && (!price.is_small || total > QUEUED * bare))
		total = fmin(total, bare);
	if (scenario->has_latency)
		total += price.hops * (scenario->latency * PTS_NS_PER_S - latency);
	return with_total(price, total);
}

/* Stalls and jitter shrink with a price, but do not grow with it. */
static struct pts_work_price work_price(const struct pts_stage *stage,
					const struct pts_scenario *scenario, struct pts_price own)
{
	struct pts_price price = change_price(stage, scenario, own);
	float was = own.lag + own.after, is = price.lag + price.after;

	if (scenario->machine || was <= 0 || is <= 0)
		return (struct pts_work_price){ price };
	return (struct pts_work_price){ price, MIN(is / was, 1), MIN(was / is, 1) };
}

/* Half of the shim's cost for a call falls outside the call's recorded time. */
struct discount {
	float rate, half_call;
};

static struct discount discount_of(const struct pts_stage *stage,
				   const struct pts_scenario *scenario, const struct pts_lane *lane)
{
	const struct pts_cast_rank *rank = pts_cast_of(stage->cast, lane);

	if (scenario->keeps_our_cost)
		return (struct discount){ 1, 0 };
	return (struct discount){ (float)(1 - rank->share), (float)(rank->call_ns / 2) };
}

static float net_of(struct discount discount, float ns)
{
	return MAX(ns * discount.rate - discount.half_call, 0);
}

static void collect(struct pts_work *work, const struct pts_stage *stage,
		    const struct pts_scenario *scenario, int32_t index)
{
	const struct pts_lane *lane = &stage->slice->lanes.items[index];
	struct discount discount = discount_of(stage, scenario, lane);
	int32_t first = pts_graph_step(&stage->own.script.graph, index, 0);

	for (int32_t mark = first; mark < first + (int32_t)lane->steps.count; mark++) {
		const struct pts_leg *leg = &stage->own.legs.items[mark];
		const struct pts_work_region *region = &work->regions.items[leg->before];
		double *pool = &work->pools.items[work->pool_of.items[mark]];
		double lead = net_of(discount, leg->lead);

		*pool += lead * region->spread;
		if (scenario->balances) {
			struct pts_work_passage *passage =
				&work->passages.items[work->passage_of.items[mark]];

			*(is_common(stage, passage) ? &passage->evened_ns : pool) +=
				lead * region->evened;
		}
	}
}

/* Fills the pools, and leaves in each passage what one visit gets. */
static void share_out(struct pts_work *work, const struct pts_stage *stage,
		      const struct pts_scenario *scenario)
{
	const struct pts_slice *slice = stage->slice;

	PTS_EACH(passage, &work->passages)
		passage->evened_ns = 0;
	for (size_t i = 0; i < slice->lanes.count; i++)
		if (slice->lanes.items[i].is_main)
			collect(work, stage, scenario, (int32_t)i);
	PTS_EACH(passage, &work->passages)
		passage->evened_ns /= passage->count;
}

/* Gives a main lane its part of each pool. Returns what it had no step left to do before. */
static double hand_out(struct pts_work *work, const struct pts_stage *stage, int32_t index,
		       double owed)
{
	const struct pts_lane *lane = &stage->slice->lanes.items[index];
	const double ranks = stage->cast->worlds.items[pts_cast_of(stage->cast, lane)->world].ranks;
	const int32_t *pool_of = work->pool_of.items;
	int32_t first = pts_graph_step(&stage->own.script.graph, index, 0);

	for (int32_t mark = first;; mark++) {
		if (mark == first || pool_of[mark] != pool_of[mark - 1])
			owed += work->pools.items[pool_of[mark]] / ranks;
		if (mark == first + (int32_t)lane->steps.count)
			return owed;
		work->timings.items[mark].lead += (float)owed;
		owed = 0;
	}
}

static float blurred_share(const struct pts_work *work, const struct pts_leg *legs, size_t count)
{
	double blurred_ns = 0, all_ns = 0;

	for (size_t i = 0; i < count; i++) {
		blurred_ns += legs[i].lead * work->regions.items[legs[i].before].blurred;
		all_ns += legs[i].lead;
	}
	return (float)(blurred_ns / fmax(all_ns, 1));
}

static void time_lane(struct pts_work *work, const struct pts_stage *stage,
		      const struct pts_scenario *scenario, const int32_t *price_of, int32_t index)
{
	const struct pts_lane *lane = &stage->slice->lanes.items[index];
	struct discount discount = discount_of(stage, scenario, lane);
	struct discount on_price = scenario->machine ? (struct discount){ 1, 0 } : discount;
	int32_t first = pts_graph_step(&stage->own.script.graph, index, 0);
	int32_t end = first + (int32_t)lane->steps.count;
	bool balances = scenario->balances && lane->is_main;
	float blurred =
		balances ? blurred_share(work, &stage->own.legs.items[first], lane->steps.count)
			 : 0;

	work->timings.items[first - 1] = work->timings.items[end] = (struct pts_timing){ 0 };
	for (int32_t mark = first; mark < end; mark++) {
		const struct pts_leg *leg = &stage->own.legs.items[mark];
		const struct pts_work_price *priced = &work->prices.items[price_of[mark]];
		const struct pts_price *price = &priced->price;
		float luck = 1 + leg->jitter * priced->jitter;
		float held = leg->held > 0 ? leg->held * work->regions.items[leg->inside].held : 0;
		struct pts_timing *timing = &work->timings.items[mark];

		*timing = (struct pts_timing){
			.lead = net_of(discount, leg->lead) *
				(work->regions.items[leg->before].kept + blurred),
			.before = (leg->work + leg->measured) * discount.rate + price->before,
			.lag = price->lag * luck * on_price.rate,
			.after =
				net_of(on_price, price->after * luck + leg->stall * priced->stall) +
				held,
		};
		if (balances)
			timing->lead +=
				(float)work->passages.items[work->passage_of.items[mark]].evened_ns;
	}
}

/* Sets the array's count, and keeps it from being cleared when it has the room already. */
#define RESIZE(array, size)                                                                        \
	((array)->items && (array)->capacity >= (size)                                             \
		 ? ((array)->count = (size), true)                                                 \
		 : ((array)->count = 0, PTS_EXTEND(array, size) != NULL))

bool pts_work_time(struct pts_work *work, const struct pts_stage *stage,
		   const struct pts_scenario *scenario, const struct pts_script *script,
		   double *owed)
{
	const struct pts_slice *slice = stage->slice;
	const bool shares = scenario->balances || scenario->spreads_serial;

	work->pools.count = 0;
	if (!RESIZE(&work->timings, stage->own.legs.count) ||
	    !RESIZE(&work->regions, slice->regions.count) ||
	    !RESIZE(&work->prices, script->prices.count) ||
	    !PTS_EXTEND(&work->pools, stage->cast->worlds.count + slice->meetings.count))
		return false;
	for (size_t i = 0; i < slice->regions.count; i++)
		work->regions.items[i] = weigh_region(stage, scenario, (int32_t)i);
	for (size_t i = 0; i < script->prices.count; i++)
		work->prices.items[i] = work_price(stage, scenario, script->prices.items[i]);
	if (shares)
		share_out(work, stage, scenario);
	for (int32_t i = 0; i < (int32_t)slice->lanes.count; i++) {
		time_lane(work, stage, scenario, script->price_of.items, i);
		if (shares && slice->lanes.items[i].is_main)
			owed[i] = hand_out(work, stage, i, owed[i]);
	}
	return true;
}

void pts_work_release(struct pts_work *work)
{
	pts_index_clear(&work->passage_index);
	free(work->timings.items);
	free(work->regions.items);
	free(work->prices.items);
	free(work->passages.items);
	free(work->passage_of.items);
	free(work->pool_of.items);
	free(work->pools.items);
}
