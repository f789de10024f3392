/*
 * A world's progress is that of its foremost rank. The replay's progress over the recorded one,
 * each summed over the slices by their weights, scales the measured run time. For a region, it is
 * the time in it of the rank that has most.
 */
#include "analysis/replay.h"

#include <string.h>

#include "analysis/replay_network.h"
#include "analysis/replay_simulator.h"
#include "analysis/replay_work.h"
#include "analysis/slice_mask.h"

struct progress {
	double front; /* Where the foremost main lane stands. */
	double ns;
	/* Of the lanes in the present slice. */
	double starts, lanes, end;
};

struct tally {
	struct progress replayed, recorded;
	double compute_ns, kept_ns, cost_ns; /* Summed over main lanes. */
};

/* A lane's time in the chosen region. */
struct stay {
	double replayed_ns, recorded_ns;
};

/* One scenario's replay. */
struct take {
	const struct pts_scenario *scenario;
	struct pts_replay *replay;
	bool differs; /* So far. Until it does, it is a copy of the first. */
	size_t given_up;
	struct tally *tallies; /* By world. */
	double *shifts, *owed; /* By lane: its clock less the recorded one; see pts_work_time(). */
	struct stay *stays;    /* By lane. */
	struct pts_cutter *cutter;
	bool has_network;
	struct pts_network network;
	struct pts_machine links_only;
};

struct pts_replay {
	struct pts_cast cast;
	struct pts_stage stage;
	struct pts_work work;
	struct pts_simulator simulator;
	PTS_ARRAY(struct take) takes;
	PTS_ARRAY(double) starts; /* By lane. */
	bool balances, shares_work, is_scaled;
};

static struct pts_step_time replayed_time(void *context, const struct pts_slice *slice,
					  int32_t lane, int32_t step)
{
	const struct pts_replay *replay = ((const struct take *)context)->replay;
	const double limit = (double)PTS_TIME_LIMIT;
	int32_t mark = pts_graph_step(&replay->stage.own.script.graph, lane, step);
	const struct pts_timing *timing = &replay->work.timings.items[mark];
	double exit = replay->simulator.at.items[mark], compute = 0;

	(void)slice;
	if (step != PTS_NOWHERE) {
		exit = replay->simulator.at.items[mark + 1] - timing[1].lead;
		compute = timing->lead + replay->stage.own.legs.items[mark].work;
	}
	return (struct pts_step_time){ llround(fmax(fmin(exit, limit), -limit)),
				       llround(fmin(compute, limit)) };
}

static bool open_take(struct pts_replay *replay, struct take *take)
{
	const struct pts_scenario *scenario = take->scenario;
	int ranks_per_node = scenario->machine ? scenario->ranks_per_node : !replay->cast.has_nodes;

	take->replay = replay;
	take->has_network = !scenario->has_ideal_network &&
			    (scenario->machine || isnormal(scenario->bandwidth));
	replay->balances |= scenario->balances;
	replay->shares_work |= scenario->balances || scenario->spreads_serial;
	take->tallies = calloc(replay->cast.worlds.count + 1, sizeof(*take->tallies));
	if (scenario->is_detailed)
		take->cutter = pts_cutter_create(
			(struct pts_cutter_options){ .time = replayed_time, .context = take });
	return take->tallies && (take->cutter || !scenario->is_detailed) &&
	       (!take->has_network ||
		pts_network_open(&take->network, replay->cast.model, ranks_per_node));
}

int pts_replay_open(const struct pts_examination *examination, const struct pts_scenario *scenarios,
		    size_t count, struct pts_replay **out, struct pts_err *err)
{
	PTS_AUTO(replay) struct pts_replay *replay = calloc(1, sizeof(*replay));

	if (!replay || !PTS_EXTEND(&replay->takes, count))
		return pts_fail_memory(err);
	int rc = pts_cast_read(&replay->cast, examination, err);

	if (rc)
		return rc;
	replay->stage.cast = &replay->cast;
	for (size_t i = 0; i < count; i++) {
		replay->takes.items[i].scenario = &scenarios[i];
		if (!open_take(replay, &replay->takes.items[i]))
			return pts_fail_memory(err);
	}
	*out = PTS_MOVE(replay);
	return 0;
}

void pts_replay_free(struct pts_replay *replay)
{
	if (!replay)
		return;
	PTS_EACH(take, &replay->takes) {
		free(take->tallies);
		free(take->shifts);
		free(take->owed);
		free(take->stays);
		pts_cutter_free(take->cutter);
		pts_network_release(&take->network);
	}
	pts_cast_release(&replay->cast);
	pts_own_machine_release(&replay->stage.own);
	pts_serial_release(&replay->stage.serial);
	pts_work_release(&replay->work);
	pts_simulator_release(&replay->simulator);
	free(replay->takes.items);
	free(replay->starts.items);
	free(replay);
}

/* What a slice has for a scenario to change. */
struct offer {
	unsigned causes;
	bool has_small_messages;
};

static struct offer offer_of(const struct pts_stage *stage)
{
	struct offer offer = { 0 };

	PTS_EACH(region, &stage->slice->regions)
		for (int32_t i = 0; i < region->count; i++)
			offer.causes |= 1U << region->ingredients[i].cause;
	PTS_EACH(price, &stage->own.script.prices)
		offer.has_small_messages |= price->is_small && !price->is_barrier;
	return offer;
}

static bool changes(const struct pts_scenario *scenario, const struct pts_stage *stage,
		    struct offer offer)
{
	return scenario->keeps_our_cost || scenario->balances || scenario->stretch ||
	       scenario->has_ideal_network || scenario->machine || scenario->has_latency ||
	       scenario->is_detailed || isnormal(scenario->bandwidth) ||
	       (scenario->bandwidth > 0 && stage->own.routes[PTS_BETWEEN].is_used) ||
	       (scenario->spreads_serial && stage->serial.is_present) ||
	       (scenario->removed & offer.causes) ||
	       (scenario->frees_small_messages && offer.has_small_messages);
}

static struct pts_route free_route(const struct pts_own_route *own, double bandwidth)
{
	return (struct pts_route){ .bandwidth = bandwidth,
				   .eager_limit = own->smallest_held
							  ? (double)own->smallest_held - 1
							  : INFINITY };
}

/* Without a machine, the links only add the time of the bytes to the run's own prices. */
static bool script_network(struct take *take, const struct pts_stage *stage)
{
	const struct pts_own_route *routes = stage->own.routes;

	take->links_only.within = free_route(&routes[PTS_WITHIN], INFINITY);
	take->links_only.between =
		free_route(&routes[stage->cast->has_nodes ? PTS_BETWEEN : PTS_WITHIN],
			   take->scenario->bandwidth);
	pts_network_describe(&take->network, take->scenario->machine ?: &take->links_only);
	return pts_network_script(&take->network, stage->slice);
}

static void see_lane(struct progress *progress, double start, double end)
{
	progress->end = progress->lanes ? fmax(progress->end, end) : end;
	progress->starts += start;
	progress->lanes++;
}

static void advance(struct progress *progress, const struct pts_slice *slice)
{
	if (!slice->continues)
		progress->front = NAN;
	if (!progress->lanes)
		return;
	double from = isnan(progress->front) ? progress->starts / progress->lanes : progress->front;
	double to = fmax(from, progress->end);

	*progress = (struct progress){ to, progress->ns + slice->weight * (to - from) };
}

/* Returns the share of the lane's recorded time that lies in the region. */
static double add_stay(struct take *take, const struct pts_slice *slice, int32_t index)
{
	const struct pts_lane *lane = &slice->lanes.items[index];
	const struct pts_span span = { lane->from, lane->steps.items[lane->steps.count - 1].exit };
	struct stay *stay = &take->stays[index];
	double exit = (double)replayed_time(take, slice, index, PTS_NOWHERE).exit;

	for (int32_t i = 0; i < (int32_t)lane->steps.count; i++) {
		const struct pts_step_time time = replayed_time(take, slice, index, i);

		stay->replayed_ns += slice->weight * pts_step_region_ns(lane, &lane->steps.items[i],
									(double)time.exit - exit,
									(double)time.compute_ns);
		exit = (double)time.exit;
	}
	stay->recorded_ns += slice->weight * (double)pts_mask_ns(lane->rank->region, span);
	return pts_mask_share(lane->rank->region, span, PTS_ALL_TIME);
}

static void advance_by_stays(const struct pts_replay *replay, struct take *take)
{
	const struct pts_slice *slice = replay->stage.slice;

	for (size_t i = 0; i < replay->cast.worlds.count; i++)
		take->tallies[i].replayed.ns = take->tallies[i].recorded.ns = 0;
	for (size_t i = 0; i < slice->lanes.count; i++) {
		struct tally *tally =
			&take->tallies[pts_cast_of(&replay->cast, &slice->lanes.items[i])->world];

		tally->replayed.ns = fmax(tally->replayed.ns, take->stays[i].replayed_ns);
		tally->recorded.ns = fmax(tally->recorded.ns, take->stays[i].recorded_ns);
	}
}

static void tally_lane(struct pts_replay *replay, struct take *take, int32_t index)
{
	const struct pts_slice *slice = replay->stage.slice;
	const struct pts_lane *lane = &slice->lanes.items[index];
	const struct pts_cast_rank *rank = pts_cast_of(&replay->cast, lane);
	struct tally *tally = &take->tallies[rank->world];
	int32_t first = pts_graph_step(&replay->stage.own.script.graph, index, 0);
	int32_t end = first + (int32_t)lane->steps.count;
	double recorded_end = (double)lane->steps.items[lane->steps.count - 1].exit;
	double compute_ns = 0, kept_ns = 0;

	take->shifts[index] = replay->simulator.at.items[end] - recorded_end;
	if (!lane->is_main)
		return;
	see_lane(&tally->replayed, replay->starts.items[index], replay->simulator.at.items[end]);
	see_lane(&tally->recorded, (double)lane->from, recorded_end);
	for (int32_t mark = first; take->cutter && mark < end; mark++) {
		const struct pts_leg *leg = &replay->stage.own.legs.items[mark];
		const struct pts_step *step = &lane->steps.items[mark - first];

		compute_ns += (replay->work.timings.items[mark].lead + leg->work) *
			      pts_work_share(lane, step);
		kept_ns += leg->measured * pts_call_share(lane, step);
	}
	const double share = lane->rank->region ? add_stay(take, slice, index) : 1;

	tally->compute_ns += slice->weight * compute_ns;
	tally->kept_ns += slice->weight * kept_ns;
	tally->cost_ns += share * slice->weight *
			  (rank->call_ns * (double)lane->steps.count +
			   rank->share * (recorded_end - (double)lane->from));
}

/* After a gap, the clocks are the recorded ones again, and the links have drained. */
static void start_afresh(struct take *take, size_t lanes)
{
	memset(take->shifts, 0, lanes * sizeof(*take->shifts));
	memset(take->owed, 0, lanes * sizeof(*take->owed));
	if (take->has_network)
		pts_network_drain(&take->network);
}

static int run_take(struct pts_replay *replay, struct take *take, struct pts_err *err)
{
	const struct pts_stage *stage = &replay->stage;
	const struct pts_slice *slice = stage->slice;
	const struct pts_script *own = &stage->own.script, *other = &take->network.script;

	if (!slice->continues)
		start_afresh(take, slice->lanes.count);
	for (size_t i = 0; i < slice->lanes.count; i++)
		replay->starts.items[i] = (double)slice->lanes.items[i].from + take->shifts[i];
	if ((take->has_network && !script_network(take, stage)) ||
	    !pts_work_time(&replay->work, stage, take->scenario,
			   take->has_network && take->scenario->machine ? other : own,
			   take->owed) ||
	    !pts_simulator_run(&replay->simulator, take->has_network ? &other->graph : &own->graph,
			       replay->work.timings.items, replay->starts.items,
			       take->network.links))
		return pts_fail_memory(err);
	take->given_up += replay->simulator.given_up;
	for (size_t i = 0; i < slice->lanes.count; i++)
		if (slice->lanes.items[i].steps.count)
			tally_lane(replay, take, (int32_t)i);
	for (size_t i = 0; i < replay->cast.worlds.count; i++) {
		advance(&take->tallies[i].replayed, slice);
		advance(&take->tallies[i].recorded, slice);
	}
	if (slice->model->region)
		advance_by_stays(replay, take);
	return take->cutter ? pts_cutter_take(take->cutter, slice, err) : 0;
}

static void copy_first(const struct pts_replay *replay, struct take *take)
{
	const struct take *first = replay->takes.items;

	memcpy(take->shifts, first->shifts, replay->starts.count * sizeof(*take->shifts));
	memcpy(take->stays, first->stays, replay->starts.count * sizeof(*take->stays));
	memcpy(take->tallies, first->tallies, replay->cast.worlds.count * sizeof(*take->tallies));
}

static bool meet_lanes(struct pts_replay *replay, size_t lanes)
{
	PTS_EACH(take, &replay->takes) {
		take->shifts = calloc(lanes + 1, sizeof(*take->shifts));
		take->owed = calloc(lanes + 1, sizeof(*take->owed));
		take->stays = calloc(lanes + 1, sizeof(*take->stays));
		if (!take->shifts || !take->owed || !take->stays)
			return false;
		for (size_t i = 0; i < replay->cast.worlds.count; i++)
			take->tallies[i].replayed.front = take->tallies[i].recorded.front = NAN;
	}
	return PTS_EXTEND(&replay->starts, lanes);
}

int pts_replay_take(void *state, const struct pts_slice *slice, struct pts_err *err)
{
	struct pts_replay *replay = state;
	struct pts_stage *stage = &replay->stage;

	stage->slice = slice;
	replay->is_scaled |= slice->weight > 1;
	if ((!replay->starts.items && !meet_lanes(replay, slice->lanes.count)) ||
	    !pts_own_machine_read(&stage->own, slice) ||
	    (replay->shares_work && !pts_work_find_pools(&replay->work, stage)) ||
	    (replay->balances && !pts_work_find_passages(&replay->work, stage)))
		return pts_fail_memory(err);
	int rc = replay->shares_work ? pts_serial_find(&stage->serial, slice, err) : 0;
	struct offer offer = offer_of(stage);

	PTS_EACH(take, &replay->takes) {
		take->differs |= changes(take->scenario, stage, offer);
		if (take->differs || take == replay->takes.items)
			rc = rc ?: run_take(replay, take, err);
		else
			copy_first(replay, take);
	}
	return rc;
}

/* Seconds of the run for each replayed ns. Tracing windows cost more than the time between them. */
static double scale_of(const struct pts_replay *replay, const struct take *take, size_t index)
{
	const struct pts_cast_world *world = &replay->cast.worlds.items[index];
	const struct tally *tally = &take->tallies[index];
	double scale = world->wall_ns / tally->recorded.ns / PTS_NS_PER_S;

	if (!replay->is_scaled || take->scenario->keeps_our_cost)
		return scale;
	return scale * (1 - world->run_share) /
	       (1 - fmin(tally->cost_ns / world->ranks / tally->recorded.ns, 0.5));
}

static void scale_supersteps(const struct pts_replay *replay, const struct take *take,
			     const struct pts_outcome *outcome)
{
	for (size_t i = 0; i < outcome->superstep_count; i++) {
		struct pts_superstep_row *row = outcome->supersteps[i];
		size_t world = 0;

		while (world + 1 < replay->cast.worlds.count &&
		       replay->cast.worlds.items[world].number != row->world)
			world++;

		double scale = scale_of(replay, take, world) * PTS_NS_PER_S;

		row->ns *= scale;
		row->most.compute_ns *= scale;
	}
}

int pts_replay_outcome(struct pts_replay *replay, size_t scenario, struct pts_outcome *out,
		       struct pts_err *err)
{
	const struct take *take = &replay->takes.items[scenario];

	*out = (struct pts_outcome){ NAN, NAN, take->differs, replay->is_scaled, take->given_up,
				     NAN, NAN };
	for (size_t i = 0; i < replay->cast.worlds.count; i++) {
		const struct pts_cast_world *world = &replay->cast.worlds.items[i];
		const struct tally *tally = &take->tallies[i];
		double scale = scale_of(replay, take, i);

		if (tally->recorded.ns <= 0)
			continue;
		out->measured_s = fmax(out->measured_s, world->wall_ns / PTS_NS_PER_S);
		if (scale * tally->replayed.ns <= out->seconds)
			continue;
		out->seconds = scale * tally->replayed.ns;
		if (take->cutter) {
			out->compute_s = scale * tally->compute_ns / world->ranks;
			out->kept_s = scale * tally->kept_ns / world->ranks;
		}
	}
	if (!take->cutter)
		return 0;
	int rc = pts_cutter_finish(take->cutter, &out->supersteps, &out->superstep_count, err);

	if (!rc)
		scale_supersteps(replay, take, out);
	return rc;
}
