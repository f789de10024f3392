#include "analysis/critical_walk.h"

#include "analysis/waits.h"
#include "merge/namer.h"

#define SITE_SLOTS 256
/* Each new start searches all lanes. A sound run needs one for each world. */
#define MAX_STARTS 64

struct walk {
	const struct pts_slice *slice;
	struct pts_path_leg *leg;
	struct pts_span bounds;
	int64_t now;	       /* The path is known from here on. */
	size_t steps_left;     /* Wrong clocks can make calls wait for each other. */
	int32_t *region_mixes; /* 1 more than the index of each region's mix, or 0. */
	struct {
		const struct pts_site *site;
		int32_t mix;
	} site_mixes[SITE_SLOTS];
	bool has_left_hang; /* It searches all lanes, so it is done once. */
	bool lacks_memory;
};

/* Where the walk stands: in a call, or in the computation before it. */
struct place {
	const struct pts_lane *lane; /* NULL once the path is lost. */
	int64_t step;		     /* -1 before the lane's start. */
	bool is_in_call;
};

static int32_t add_mix(struct walk *walk, const struct pts_lane *lane,
		       const struct pts_ingredient *ingredients, int32_t count,
		       enum pts_path_role role)
{
	struct pts_path_leg *leg = walk->leg;
	int32_t first = (int32_t)leg->ingredients.count;
	struct pts_ingredient *copy = PTS_EXTEND(&leg->ingredients, count);
	struct pts_path_mix *mix = copy ? PTS_PUSH(&leg->mixes) : NULL;

	if (!mix) {
		walk->lacks_memory = true;
		return 0;
	}
	memcpy(copy, ingredients, count * sizeof(*copy));
	*mix = (struct pts_path_mix){ lane->rank->rank, first, count, role };
	return (int32_t)leg->mixes.count - 1;
}

static int32_t mix_of_function(struct walk *walk, const struct pts_lane *lane, const char *function,
			       enum pts_path_role role)
{
	return add_mix(walk, lane, &(struct pts_ingredient){ .function = function, .share = 1 }, 1,
		       role);
}

static int32_t mix_of_region(struct walk *walk, const struct pts_lane *lane, int32_t index)
{
	const struct pts_region *region = &walk->slice->regions.items[index];

	if (!walk->region_mixes[index])
		walk->region_mixes[index] = 1 + add_mix(walk, lane, region->ingredients,
							region->count, PTS_PATH_PROGRAM);
	return walk->region_mixes[index] - 1;
}

/* Of the call's last ns. The kernel is taken to have held it up there, as far as that fits. */
static int32_t mix_of_held_call(struct walk *walk, const struct pts_lane *lane,
				const struct pts_step *step, int64_t ns)
{
	const struct pts_region *region = &walk->slice->regions.items[step->inside];
	int32_t mix = add_mix(walk, lane, region->ingredients, region->count, PTS_PATH_TRANSFER);
	double held = 0;

	for (int32_t i = 0; i < region->count; i++)
		if (region->ingredients[i].cause != PTS_CAUSE_COMPUTE)
			held += region->ingredients[i].share;
	if (walk->lacks_memory || held <= 0 || held >= 1 || ns <= 0)
		return mix;
	double held_here = fmin(1, held * (double)(step->exit - step->enter) / (double)ns);
	struct pts_ingredient *copy =
		&walk->leg->ingredients.items[walk->leg->mixes.items[mix].first];

	for (int32_t i = 0; i < region->count; i++)
		copy[i].share *= copy[i].cause == PTS_CAUSE_COMPUTE ? (1 - held_here) / (1 - held)
								    : held_here / held;
	return mix;
}

static int32_t mix_of_call(struct walk *walk, const struct pts_lane *lane,
			   const struct pts_step *step, int64_t ns)
{
	size_t slot = (uintptr_t)step->site / sizeof(*step->site) % SITE_SLOTS;

	if (step->is_unresolved)
		return mix_of_function(walk, lane, step->site->callee->name, PTS_PATH_UNRESOLVED);
	if (step->inside != PTS_NOWHERE)
		return mix_of_held_call(walk, lane, step, ns);
	if (walk->site_mixes[slot].site != step->site) {
		walk->site_mixes[slot].site = step->site;
		walk->site_mixes[slot].mix =
			mix_of_function(walk, lane, step->site->callee->name, PTS_PATH_TRANSFER);
	}
	return walk->site_mixes[slot].mix;
}

/* The path from then until now was made of mix. */
static void go_back(struct walk *walk, int64_t then, int32_t mix)
{
	const struct pts_span span = pts_span_within(
		(struct pts_span){ pts_min(then, walk->now), walk->now }, walk->bounds);

	walk->now = pts_min(then, walk->now);
	if (span.from == span.to)
		return;
	struct pts_path_piece *piece = PTS_PUSH(&walk->leg->pieces);

	if (piece)
		*piece = (struct pts_path_piece){ span, mix };
	walk->lacks_memory |= !piece;
}

/* An early reduce ends with the first member to come, but the root cannot leave before the last. */
static struct pts_party last_needed(const struct pts_slice *slice, const struct pts_lane *lane,
				    const struct pts_step *step)
{
	struct pts_party late = step->late;

	for (int32_t i = 0; i < step->acts; i++) {
		const struct pts_act *act = &lane->acts.items[step->first_act + i];

		if (act->kind != PTS_ACT_LEAVE)
			continue;
		const struct pts_meeting *meeting =
			&slice->meetings.items[slice->members.items[act->index].meeting];

		if (meeting->pattern != PTS_PATTERN_TO_ROOT || meeting->root != act->index)
			continue;
		for (int32_t member = 0; member < meeting->members; member++) {
			struct pts_party join =
				slice->members.items[meeting->first_member + member].join;

			if (pts_party_is_known(join) &&
			    join.enter > (pts_party_is_known(late) ? late.enter : step->enter))
				late = join;
		}
	}
	return late;
}

static int64_t end_of(const struct pts_lane *lane)
{
	return lane->steps.count ? lane->steps.items[lane->steps.count - 1].exit : lane->from;
}

static struct place last_call_of(const struct pts_lane *lane)
{
	return (struct place){ lane, (int64_t)lane->steps.count - 1, true };
}

static struct place move_to(struct walk *walk, struct pts_party late)
{
	const struct pts_lane *lane = &walk->slice->lanes.items[late.lane];

	if (pts_party_is_here(late))
		return (struct place){ lane, late.step };
	if (!lane->steps.count || late.enter < end_of(lane))
		return (struct place){ NULL };
	/* Its call returns in a later slice, whose leg will tell what came before it. */
	go_back(walk, end_of(lane),
		mix_of_function(walk, lane, PTS_UNKNOWN_CODE, PTS_PATH_PROGRAM));
	return last_call_of(lane);
}

static bool ends_in_a_call(const struct pts_lane *lane)
{
	const struct pts_step *steps = lane->steps.items;
	size_t count = lane->steps.count;

	return count > 1 && pts_step_never_returned(lane, &steps[count - 2]);
}

/* A call that never returned is taken to have waited for the last rank that was still at work. */
static struct pts_party last_at_work(const struct pts_slice *slice, const struct pts_step *step)
{
	struct pts_party last = { PTS_NOWHERE, PTS_NOWHERE, step->enter };

	PTS_EACH(lane, &slice->lanes)
		if (lane->steps.count && !lane->steps.items[lane->steps.count - 1].site &&
		    !ends_in_a_call(lane) && end_of(lane) > last.enter)
			last = (struct pts_party){ (int32_t)(lane - slice->lanes.items),
						   (int32_t)lane->steps.count - 1, end_of(lane) };
	return last;
}

static struct pts_party awaited(struct walk *walk, struct place place)
{
	const struct pts_step *step = &place.lane->steps.items[place.step];

	if (walk->has_left_hang || place.step + 2 != (int64_t)place.lane->steps.count ||
	    !ends_in_a_call(place.lane))
		return last_needed(walk->slice, place.lane, step);
	walk->has_left_hang = true;
	return last_at_work(walk->slice, step);
}

static struct place cross_call(struct walk *walk, struct place place)
{
	const struct pts_step *step = &place.lane->steps.items[place.step];
	const struct pts_party late = awaited(walk, place);
	int64_t from = pts_party_is_known(late) ? pts_min(late.enter, step->exit) : step->enter;
	struct pts_path_leg *leg = walk->leg;

	if (step->site && from < walk->now) {
		int64_t ns = pts_min(walk->now, step->exit) - from;

		go_back(walk, walk->now - pts_step_mpi_ns(step, ns),
			mix_of_call(walk, place.lane, step, step->exit - from));
		if (from < walk->now) /* The work between polls. */
			go_back(walk, from, mix_of_region(walk, place.lane, step->before));
	}
	if (!pts_party_is_known(late))
		return (struct place){ place.lane, place.step };
	if (leg->pieces.count && leg->pieces.items[leg->pieces.count - 1].span.from == walk->now &&
	    !leg->pieces.items[leg->pieces.count - 1].arrival)
		leg->pieces.items[leg->pieces.count - 1].arrival = step->site;
	return move_to(walk, late);
}

static struct place cross_computation(struct walk *walk, struct place place)
{
	const struct pts_step *step = &place.lane->steps.items[place.step];
	int64_t from = pts_step_lead(place.lane, step).from;

	if (from < walk->now)
		go_back(walk, from, mix_of_region(walk, place.lane, step->before));
	return (struct place){ place.lane, place.step - 1, true };
}

/* Returns the lane whose start it reached, or NULL. */
static const struct pts_lane *follow(struct walk *walk, struct place place)
{
	for (; place.lane && place.step >= 0; walk->steps_left--) {
		if (!walk->steps_left || walk->lacks_memory || walk->now <= walk->bounds.from)
			return NULL;
		place = place.is_in_call ? cross_call(walk, place) : cross_computation(walk, place);
	}
	return place.lane;
}

/* Lanes that are cut off end together. The one that was computing is then the likelier. */
static bool ends_later(const struct pts_lane *lane, const struct pts_lane *other)
{
	if (end_of(lane) != end_of(other))
		return end_of(lane) > end_of(other);
	return pts_step_lead(lane, &lane->steps.items[lane->steps.count - 1]).from <
	       pts_step_lead(other, &other->steps.items[other->steps.count - 1]).from;
}

/*
 * Where to take the path up: on the main thread, if another thread's start was reached; else on the
 * lane that ended last, by now. NULL if there is none.
 */
static const struct pts_lane *next_start(const struct walk *walk, const struct pts_lane *ended)
{
	const struct pts_lane *best = NULL;

	PTS_EACH(lane, &walk->slice->lanes) {
		if (!lane->steps.count || lane->from >= walk->now)
			continue;
		if (ended && !ended->is_main && lane->is_main && lane->rank == ended->rank)
			return lane;
		if (end_of(lane) <= walk->now && (!best || ends_later(lane, best)))
			best = lane;
	}
	return best;
}

/* The lane's rank was still starting when the first of its world had begun. */
static void cross_init(struct walk *walk, const struct pts_lane *lane)
{
	int64_t first = walk->now;

	PTS_EACH(other, &walk->slice->lanes)
		if (other->rank->world == lane->rank->world)
			first = pts_min(first, other->rank->start_ns);
	go_back(walk, first, mix_of_function(walk, lane, "MPI_Init", PTS_PATH_TRANSFER));
}

static void walk_slice(struct walk *walk, int64_t covered)
{
	const struct pts_lane *ended = NULL;

	for (int starts = 0; starts < MAX_STARTS && walk->now > covered; starts++) {
		const struct pts_lane *lane = next_start(walk, ended);

		if (!lane)
			return;
		struct place place = last_call_of(lane);

		walk->now = pts_min(walk->now, end_of(lane));
		while (place.step && lane->steps.items[place.step - 1].exit >= walk->now &&
		       end_of(lane) > walk->now)
			place.step--;
		place.is_in_call = lane->steps.items[place.step].enter < walk->now;
		ended = follow(walk, place);
		if (ended && ended->is_main && ended->from <= ended->rank->start_ns)
			cross_init(walk, ended);
	}
}

int pts_path_walk(const struct pts_slice *slice, struct pts_span bounds, int64_t covered,
		  struct pts_path_leg *leg, struct pts_err *err)
{
	PTS_AUTO(memory) int32_t *region_mixes = calloc(slice->regions.count + 1, sizeof(int32_t));
	struct walk walk = { slice, leg, bounds, INT64_MAX, .region_mixes = region_mixes };

	if (!region_mixes)
		return pts_fail_memory(err);
	leg->weight = slice->weight;
	PTS_EACH(lane, &slice->lanes)
		walk.steps_left += 2 * lane->steps.count;
	walk_slice(&walk, covered);
	return walk.lacks_memory ? pts_fail_memory(err) : 0;
}

void pts_path_leg_release(struct pts_path_leg *leg)
{
	free(leg->pieces.items);
	free(leg->mixes.items);
	free(leg->ingredients.items);
}
