#include "analysis/supersteps.h"

#include "analysis/slice_mask.h"
#include "analysis/superstep_rows.h"
#include "analysis/superstep_strays.h"

/* A region that ends just after a synchronization has a little of the next superstep. */
#define LEAST_REGION_NS 10000
#define LEAST_REGION_SHARE 0.01

/* A lane's part of the superstep that it is in. */
struct leg {
	const struct pts_rank *rank;
	struct world *world;
	struct pts_load load;
	struct pts_span span;
	double ns, scaled_ns;
	/* With --region: all of it and the part inside, as recorded; and that by the options'
	 * times. */
	double recorded_ns, region_ns, timed_region_ns;
	int64_t met_ns; /* Of the draft that it began with. */
	bool has_steps;
	bool is_whole; /* It began with a synchronization, or with the rank. */
	bool ends_rank;
};

/* A superstep that lanes are still adding to. */
struct draft {
	struct pts_superstep superstep;
	struct world *world;
	int64_t met_ns; /* The last entry: the same in every slice, so it names the meeting. */
	double ns, scaled_ns, repeats;
	int32_t missing_legs;
	bool is_in_region;
};

struct world {
	struct pts_superstep_row *last_row; /* NULL at the start, and after a gap. */
	int64_t last_ns;
	size_t draft; /* 1 + the index of a draft that is carried over, or of its last one; or 0. */
	bool has_ended;
};

struct pts_cutter {
	struct pts_cutter_options options;
	struct pts_table worlds; /* By int. */
	struct pts_superstep_rows rows;
	struct pts_strays strays;
	PTS_ARRAY(struct leg) legs; /* By lane. */
	PTS_ARRAY(struct draft) drafts;
	PTS_ARRAY(size_t) drafts_by_meeting; /* 1 + an index, or 0. */
	bool has_region;
};

static void add_load(struct pts_load *sum, const struct pts_load *load, double weight)
{
	sum->compute_ns += weight * load->compute_ns;
	sum->bytes_in += weight * load->bytes_in;
	sum->bytes_out += weight * load->bytes_out;
	sum->h += weight * load->h;
}

static double larger(double a, double b)
{
	return a > b ? a : b;
}

static double weight_of(double scaled_ns, double ns)
{
	return ns > 0 ? larger(scaled_ns / ns, 1) : 1;
}

/* Moves the leg into the draft, and starts the lane's next. */
static void hand_in(struct leg *leg, struct draft *draft)
{
	struct pts_superstep *superstep = &draft->superstep;
	struct pts_superstep_row *row = superstep->row;
	struct pts_load *most = &superstep->most, *load = &leg->load;
	int rank = leg->rank->world_rank;

	load->h = larger(load->bytes_in, load->bytes_out);
	*most = (struct pts_load){ larger(most->compute_ns, load->compute_ns),
				   larger(most->bytes_in, load->bytes_in),
				   larger(most->bytes_out, load->bytes_out),
				   larger(most->h, load->h) };
	if (rank >= 0 && rank < row->world_size) {
		int band = rank / pts_band_size(row->world_size);

		superstep->bands[band].bytes_in += load->bytes_in;
		superstep->bands[band].bytes_out += load->bytes_out;
		if (row->by_rank)
			add_load(&row->by_rank[rank], load, weight_of(leg->scaled_ns, leg->ns));
	}
	if (leg->span.from < superstep->span.from)
		superstep->span.from = leg->span.from;
	if (leg->span.to > superstep->span.to)
		superstep->span.to = leg->span.to;
	superstep->is_whole &= leg->is_whole;
	superstep->ns = larger(superstep->ns, leg->timed_region_ns);
	draft->is_in_region |=
		load->h > 0 ||
		leg->region_ns > fmin(LEAST_REGION_NS, LEAST_REGION_SHARE * leg->recorded_ns);
	draft->ns += leg->ns;
	draft->scaled_ns += leg->scaled_ns;
	draft->missing_legs--;
	*leg = (struct leg){ leg->rank, leg->world, .span = { leg->span.to, leg->span.to },
			     .met_ns = draft->met_ns, .is_whole = true };
}

static struct draft *add_draft(struct pts_cutter *cutter, struct world *world,
			       struct pts_superstep_row *row, int64_t met_ns)
{
	struct draft *draft = row ? PTS_PUSH(&cutter->drafts) : NULL;

	if (!draft)
		return NULL;
	draft->superstep.row = row;
	draft->superstep.span = (struct pts_span){ INT64_MAX, INT64_MIN };
	draft->superstep.is_whole = true;
	draft->world = world;
	draft->met_ns = met_ns;
	return draft;
}

static bool fold(struct pts_cutter *cutter, struct draft *draft)
{
	struct pts_superstep *superstep = &draft->superstep;
	struct pts_superstep_row *row = superstep->row;
	struct world *world = draft->world;
	double weight = weight_of(draft->scaled_ns, draft->ns);

	if (world->last_row) {
		superstep->span.from = world->last_ns;
		if (row->is_synchronized)
			world->last_row->successor = row;
	}
	if (superstep->span.to < superstep->span.from)
		superstep->span.to = superstep->span.from;
	superstep->is_whole &= draft->missing_legs <= 0;
	world->last_row = row;
	world->last_ns = superstep->span.to;

	if (!cutter->has_region)
		superstep->ns = (double)superstep->span.to - (double)superstep->span.from;
	else if (!draft->is_in_region)
		return true;

	const double ns = superstep->ns;

	row->is_outside = false;
	row->repeats += draft->repeats;
	row->ns += weight * ns;
	row->is_scaled |= weight > 1;
	add_load(&row->most, &superstep->most, weight);
	if (superstep->is_whole) {
		row->whole.count++;
		row->whole.ns += ns;
		row->whole.greatest_h = larger(row->whole.greatest_h, superstep->most.h);
		add_load(&row->whole.most, &superstep->most, 1);
	}
	return !cutter->options.see || cutter->options.see(cutter->options.context, superstep);
}

static int by_meeting_time(const void *a, const void *b)
{
	return pts_compare(((const struct draft *)a)->met_ns, ((const struct draft *)b)->met_ns);
}

static void sort_drafts(struct pts_cutter *cutter)
{
	struct draft *drafts = cutter->drafts.items;

	for (size_t i = 1; i < cutter->drafts.count; i++)
		if (drafts[i].met_ns < drafts[i - 1].met_ns) {
			qsort(drafts, cutter->drafts.count, sizeof(*drafts), by_meeting_time);
			return;
		}
}

/* A world's last draft may be kept: some ranks leave its meeting only in the next slice. */
static bool fold_drafts(struct pts_cutter *cutter, bool may_keep)
{
	struct draft *drafts = cutter->drafts.items;
	size_t count = cutter->drafts.count, kept = 0;

	sort_drafts(cutter);
	for (size_t i = 0; i < count; i++)
		drafts[i].world->draft = i + 1;
	for (size_t i = 0; i < count; i++) {
		struct world *world = drafts[i].world;
		bool is_last = world->draft == i + 1;

		if (is_last && may_keep && drafts[i].missing_legs > 0) {
			drafts[kept++] = drafts[i];
			world->draft = kept;
			continue;
		}
		if (is_last)
			world->draft = 0;
		if (!fold(cutter, &drafts[i]))
			return false;
	}
	cutter->drafts.count = kept;
	return true;
}

/* The superstep that no synchronization was seen to end. */
static struct draft *add_last_draft(struct pts_cutter *cutter, const struct leg *leg)
{
	struct world *world = leg->world;
	struct pts_superstep_row *row = world->last_row ? world->last_row->successor : NULL;

	/* What a tracing window cuts off presumably ended as it did the time before. */
	if (world->has_ended || !row || !row->is_scaled)
		row = pts_superstep_row_open(&cutter->rows, leg->rank, world->has_ended);
	struct draft *draft = add_draft(cutter, world, row, INT64_MAX);

	if (draft) {
		draft->repeats = draft->superstep.is_whole = world->has_ended;
		world->draft = cutter->drafts.count;
	}
	return draft;
}

/* At a gap between slices, or after the last. */
static bool cut_off(struct pts_cutter *cutter)
{
	if (!fold_drafts(cutter, false))
		return false;
	PTS_TABLE_EACH(struct world, world, &cutter->worlds)
		world->has_ended = true;
	PTS_EACH(leg, &cutter->legs)
		if (leg->has_steps)
			leg->world->has_ended &= leg->ends_rank;
	PTS_EACH(leg, &cutter->legs) {
		if (leg->has_steps) {
			if (!leg->world->draft && !add_last_draft(cutter, leg))
				return false;
			hand_in(leg, &cutter->drafts.items[leg->world->draft - 1]);
		}
		*leg = (struct leg){ .rank = NULL };
	}
	if (!fold_drafts(cutter, false))
		return false;
	PTS_TABLE_EACH(struct world, world, &cutter->worlds)
		world->last_row = NULL;
	return true;
}

static struct draft *draft_of(struct pts_cutter *cutter, const struct pts_slice *slice,
			      const struct leg *leg, const struct pts_site *site, int32_t index)
{
	const struct pts_meeting *meeting = &slice->meetings.items[index];
	const struct pts_member *members = &slice->members.items[meeting->first_member];
	size_t *known = &cutter->drafts_by_meeting.items[index], carried = leg->world->draft;
	int64_t met_ns = INT64_MIN;

	if (*known)
		return &cutter->drafts.items[*known - 1];
	for (int32_t i = 0; i < meeting->members; i++)
		if (members[i].join.enter > met_ns)
			met_ns = members[i].join.enter;
	if (carried && cutter->drafts.items[carried - 1].met_ns == met_ns) {
		*known = carried;
		return &cutter->drafts.items[carried - 1];
	}
	struct draft *draft =
		add_draft(cutter, leg->world,
			  pts_superstep_row_at(&cutter->rows, leg->rank, site, met_ns), met_ns);

	if (draft) {
		draft->missing_legs = meeting->members;
		draft->repeats = slice->weight;
		*known = cutter->drafts.count;
	}
	return draft;
}

static struct pts_step_time time_of(const struct pts_cutter *cutter, const struct pts_slice *slice,
				    int32_t index, int32_t number)
{
	const struct pts_lane *lane = &slice->lanes.items[index];

	if (cutter->options.time)
		return cutter->options.time(cutter->options.context, slice, index, number);
	if (number == PTS_NOWHERE)
		return (struct pts_step_time){ lane->from, 0 };
	const struct pts_step *step = &lane->steps.items[number];
	struct pts_span lead = pts_step_lead(lane, step);

	return (struct pts_step_time){ step->exit, lead.to - lead.from + step->work_ns };
}

static bool start_leg(struct pts_cutter *cutter, const struct pts_slice *slice, int32_t index)
{
	const struct pts_lane *lane = &slice->lanes.items[index];
	int64_t from = time_of(cutter, slice, index, PTS_NOWHERE).exit;
	struct world *world = pts_table_obtain(&cutter->worlds, &lane->rank->world,
					       sizeof(lane->rank->world), sizeof(*world), NULL);

	if (world)
		cutter->legs.items[index] =
			(struct leg){ lane->rank, world, .span = { from, from },
				      .is_whole = lane->from <= lane->rank->start_ns };
	return world;
}

/* Adds a step that took ns, with compute_ns in it. Returns the meeting at which it cuts. */
static int32_t add_step(struct leg *leg, const struct pts_slice *slice, const struct pts_lane *lane,
			const struct pts_step *step, double ns, double compute_ns)
{
	struct pts_load outside = { 0 };

	leg->load.compute_ns += compute_ns * pts_work_share(lane, step);
	leg->ns += ns;
	leg->scaled_ns += slice->weight * ns;
	if (lane->rank->region) {
		const struct pts_span span = { pts_step_lead(lane, step).from, step->exit };

		leg->recorded_ns += (double)(span.to - span.from);
		leg->region_ns += (double)pts_mask_ns(lane->rank->region, span);
		leg->timed_region_ns += pts_step_region_ns(lane, step, ns, compute_ns);
	}
	return pts_step_add_bytes(slice, lane, step,
				  pts_call_is_in_region(lane, step) ? &leg->load : &outside);
}

static bool walk(struct pts_cutter *cutter, const struct pts_slice *slice, int32_t index)
{
	const struct pts_lane *lane = &slice->lanes.items[index];
	struct leg *leg = &cutter->legs.items[index];
	size_t stray = pts_strays_find(&cutter->strays, lane->rank->rank);

	if (!leg->rank && !start_leg(cutter, slice, index))
		return false;
	for (int32_t number = 0; number < (int32_t)lane->steps.count; number++) {
		const struct pts_step *step = &lane->steps.items[number];
		struct pts_step_time time = time_of(cutter, slice, index, number);
		int32_t cut =
			add_step(leg, slice, lane, step, (double)time.exit - (double)leg->span.to,
				 (double)time.compute_ns);

		leg->span.to = time.exit;
		leg->has_steps = true;
		leg->ends_rank = step->exit >= lane->rank->end_ns;
		if (!step->site || !step->acts)
			continue;
		if (cut == PTS_NOWHERE) {
			if (!lane->rank->world_rank &&
			    lane->acts.items[step->first_act].kind == PTS_ACT_JOIN &&
			    !pts_superstep_rows_pass(&cutter->rows, lane->rank, step->site))
				return false;
			continue;
		}
		struct draft *draft = draft_of(cutter, slice, leg, step->site, cut);

		if (!draft)
			return false;
		pts_strays_claim(&cutter->strays, &stray, lane->rank->rank, draft->met_ns,
				 &leg->load);
		hand_in(leg, draft);
	}
	return true;
}

/* A rank that has yet to leave a meeting takes only what came before it. */
static void claim_last_strays(struct pts_cutter *cutter, const struct pts_slice *slice)
{
	for (size_t i = 0; cutter->strays.list.count && i < slice->lanes.count; i++) {
		struct leg *leg = &cutter->legs.items[i];

		if (!leg->rank)
			continue;
		size_t stray = pts_strays_find(&cutter->strays, leg->rank->rank),
		       draft = leg->world->draft;
		int64_t met_ns = draft ? cutter->drafts.items[draft - 1].met_ns : INT64_MIN;

		pts_strays_claim(&cutter->strays, &stray, leg->rank->rank,
				 leg->met_ns < met_ns ? met_ns : INT64_MAX, &leg->load);
	}
}

int pts_cutter_take(struct pts_cutter *cutter, const struct pts_slice *slice, struct pts_err *err)
{
	size_t lanes = slice->lanes.count, meetings = slice->meetings.count;

	cutter->drafts_by_meeting.count = 0;
	cutter->has_region = slice->model && slice->model->region;
	if ((!slice->continues && !cut_off(cutter)) || !pts_strays_gather(&cutter->strays, slice) ||
	    (meetings && !PTS_EXTEND(&cutter->drafts_by_meeting, meetings)) ||
	    (lanes > cutter->legs.count && !PTS_EXTEND(&cutter->legs, lanes - cutter->legs.count)))
		return pts_fail_memory(err);
	for (size_t i = 0; i < lanes; i++)
		if (slice->lanes.items[i].is_main && !walk(cutter, slice, (int32_t)i))
			return pts_fail_memory(err);
	if (!fold_drafts(cutter, true))
		return pts_fail_memory(err);
	claim_last_strays(cutter, slice);
	return 0;
}

int pts_cutter_finish(struct pts_cutter *cutter, struct pts_superstep_row *const **rows,
		      size_t *count, struct pts_err *err)
{
	if (!cut_off(cutter))
		return pts_fail_memory(err);
	pts_superstep_rows_number(&cutter->rows);
	*rows = cutter->rows.list.items;
	*count = cutter->rows.list.count;
	return 0;
}

struct pts_cutter *pts_cutter_create(struct pts_cutter_options options)
{
	struct pts_cutter *cutter = calloc(1, sizeof(*cutter));

	if (cutter)
		*cutter = (struct pts_cutter){ options, .rows.keeps_ranks = options.keeps_ranks };
	return cutter;
}

void pts_cutter_free(struct pts_cutter *cutter)
{
	if (!cutter)
		return;
	pts_table_clear(&cutter->worlds);
	pts_superstep_rows_clear(&cutter->rows);
	free(cutter->strays.list.items);
	free(cutter->legs.items);
	free(cutter->drafts.items);
	free(cutter->drafts_by_meeting.items);
	free(cutter);
}
