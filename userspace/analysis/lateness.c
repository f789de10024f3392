#include "analysis/lateness.h"

/* Lanes that have not met for so many calls are compared over these alone. */
#define MAX_STEPS_BACK 512

bool pts_lateness_turn_to(struct pts_lateness *lateness, const struct pts_slice *slice)
{
	lateness->slice = slice;
	lateness->makeups.count = 0;
	return PTS_EXTEND(&lateness->makeups, slice->regions.count);
}

void pts_lateness_release(struct pts_lateness *lateness)
{
	free(lateness->makeups.items);
	free(lateness->late.deeds.items);
	free(lateness->waiter.deeds.items);
}

/* No member leaves such a collective before all have come, so there they all meet. */
static const struct pts_meeting *gathering_of(const struct pts_slice *slice,
					      const struct pts_lane *lane,
					      const struct pts_step *step)
{
	if (step->acts != 2 || lane->acts.items[step->first_act].kind != PTS_ACT_JOIN)
		return NULL;
	const struct pts_member *member =
		&slice->members.items[lane->acts.items[step->first_act].index];
	const struct pts_meeting *meeting = &slice->meetings.items[member->meeting];

	return meeting->pattern == PTS_PATTERN_BARRIER || meeting->pattern == PTS_PATTERN_ALL_TO_ALL
		       ? meeting
		       : NULL;
}

struct walker {
	const struct pts_lane *lane;
	int32_t index;
	const struct pts_step *step;
	const struct pts_meeting *gathering; /* The last that it passed. */
};

/*
 * Walks back along both lanes at once, to where one waited for the other or both were at one
 * gathering. Returns the moment at which that was over.
 */
static int64_t last_met(const struct pts_slice *slice, struct walker a, struct walker b)
{
	for (int steps = 0;; steps++) {
		int64_t a_from = pts_step_lead(a.lane, a.step).from;
		int64_t b_from = pts_step_lead(b.lane, b.step).from;
		struct walker *later = a_from > b_from ? &a : &b, *other = later == &a ? &b : &a;

		if (later->step == later->lane->steps.items || steps == MAX_STEPS_BACK)
			return pts_max(a_from, b_from);
		const struct pts_step *step = --later->step;
		const struct pts_meeting *gathering = gathering_of(slice, later->lane, step);

		if ((step->wait && step->late.lane == other->index) ||
		    (gathering && (gathering->is_global || gathering == other->gathering)))
			return step->waited_until;
		later->gathering = gathering ?: later->gathering;
	}
}

static const struct pts_makeup *makeup_of(struct pts_lateness *lateness, int32_t index,
					  bool is_inside)
{
	struct pts_makeup *makeup = &lateness->makeups.items[index];
	const struct pts_region *region = &lateness->slice->regions.items[index];

	if (makeup->is_known)
		return makeup;
	makeup->is_known = true;
	for (int32_t i = 0; i < region->count; i++) {
		const struct pts_ingredient *part = &region->ingredients[i];

		if (is_inside && part->cause == PTS_CAUSE_COMPUTE)
			continue;
		makeup->shares[pts_time_class_of(part->cause)] += part->share;
		makeup->stalled += part->share;
	}
	for (int i = 0; makeup->stalled > 0 && i < PTS_TIME_CLASSES; i++)
		makeup->shares[i] /= makeup->stalled;
	return makeup;
}

static void add_shares(double *ns, const struct pts_makeup *makeup, double whole_ns)
{
	for (int i = 0; i < PTS_TIME_CLASSES; i++)
		ns[i] += whole_ns * makeup->shares[i];
}

void pts_lateness_add_up(struct pts_lateness *lateness, const struct pts_lane *lane, double *ns)
{
	const double weight = lateness->slice->weight;

	PTS_EACH(step, &lane->steps) {
		const struct pts_span lead = pts_step_lead(lane, step);

		add_shares(ns, makeup_of(lateness, step->before, false),
			   weight * (double)(lead.to - lead.from + step->work_ns));
		if (step->inside == PTS_NOWHERE)
			continue;
		const struct pts_makeup *inside = makeup_of(lateness, step->inside, true);

		add_shares(ns, inside,
			   weight * inside->stalled * (double)(step->exit - step->enter));
	}
}

static bool add_deed(struct pts_conduct *conduct, struct pts_deed deed,
		     const struct pts_makeup *makeup)
{
	if (deed.ns <= 0)
		return true;
	struct pts_deed *added = PTS_PUSH(&conduct->deeds);

	if (!added)
		return false;
	*added = deed;
	if (makeup)
		add_shares(conduct->ns, makeup, deed.ns);
	conduct->ns[PTS_TIME_TRANSFER] += deed.kind == PTS_DEED_TRANSFER ? deed.ns : 0;
	conduct->wait_ns += deed.kind == PTS_DEED_WAIT ? deed.ns : 0;
	return true;
}

/* A stall during the wait held nobody up, so a call's stalls are taken to lie at its end. */
static bool add_call(struct pts_lateness *lateness, struct pts_conduct *conduct,
		     const struct pts_step *step, struct pts_span span, int64_t *work_ns)
{
	const int64_t ns = pts_span_overlap((struct pts_span){ step->enter, step->exit }, span);
	const int64_t mpi_ns = pts_step_mpi_ns(step, ns);
	const int64_t waited_ns =
		step->wait ? pts_span_overlap((struct pts_span){ step->enter, step->waited_until },
					      span)
			   : 0;
	const double wait_ns = (double)pts_step_mpi_ns(step, waited_ns);
	const double rest_ns = (double)mpi_ns - wait_ns;
	const struct pts_makeup *inside =
		step->inside == PTS_NOWHERE ? NULL : makeup_of(lateness, step->inside, true);
	const double stall_ns =
		inside ? fmin(rest_ns, inside->stalled * (double)(step->exit - step->enter)) : 0;

	*work_ns += ns - mpi_ns;
	return add_deed(conduct, (struct pts_deed){ PTS_DEED_WAIT, step, wait_ns }, NULL) &&
	       add_deed(conduct, (struct pts_deed){ PTS_DEED_STALL, step, stall_ns }, inside) &&
	       add_deed(conduct, (struct pts_deed){ PTS_DEED_TRANSFER, step, rest_ns - stall_ns },
			NULL);
}

/* What the lane did in span, before the call of last. */
static bool retrace(struct pts_lateness *lateness, struct pts_conduct *conduct,
		    const struct walker *last, struct pts_span span)
{
	*conduct = (struct pts_conduct){ .deeds = conduct->deeds };
	conduct->deeds.count = 0;
	for (int64_t i = last->step - last->lane->steps.items, steps = 0;
	     i >= 0 && steps <= MAX_STEPS_BACK; i--, steps++) {
		const struct pts_step *step = &last->lane->steps.items[i];
		const struct pts_span lead = pts_step_lead(last->lane, step);
		int64_t ns = lead.to > lead.from ? pts_span_overlap(lead, span) : 0;

		if (steps && step->exit > step->enter &&
		    !add_call(lateness, conduct, step, span, &ns))
			return false;
		if (ns > 0 &&
		    !add_deed(conduct, (struct pts_deed){ PTS_DEED_COMPUTE, step, (double)ns },
			      makeup_of(lateness, step->before, false)))
			return false;
		if (lead.from <= span.from)
			break;
	}
	return true;
}

bool pts_lateness_compare(struct pts_lateness *lateness, int32_t lane, const struct pts_step *step)
{
	const struct pts_slice *slice = lateness->slice;
	const struct walker waiter = { &slice->lanes.items[lane], lane, step };
	const struct walker late = { &slice->lanes.items[step->late.lane], step->late.lane,
				     pts_party_step(slice, step->late) };
	const struct pts_span span = { pts_min(last_met(slice, waiter, late), step->enter),
				       step->waited_until };

	return retrace(lateness, &lateness->late, &late, span) &&
	       retrace(lateness, &lateness->waiter, &waiter, span);
}
