#include "slice_checks.h"

#include "merge/site_labels.h"

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static double ms(int64_t ns)
{
	return (double)ns / PTS_NS_PER_MS;
}

static struct pts_party actor_of(const struct pts_slice *slice, struct pts_act act)
{
	if (act.kind == PTS_ACT_JOIN || act.kind == PTS_ACT_LEAVE) {
		const struct pts_member *member = &slice->members.items[act.index];

		return act.kind == PTS_ACT_JOIN ? member->join : member->leave;
	}
	const struct pts_transfer *transfer = &slice->transfers.items[act.index];
	const struct pts_party parties[] = { [PTS_ACT_SEND] = transfer->send,
					     [PTS_ACT_SENT] = transfer->sent,
					     [PTS_ACT_POST] = transfer->post,
					     [PTS_ACT_RECEIVE] = transfer->receive };

	return parties[act.kind];
}

static void check_acts(const struct pts_slice *slice, const struct pts_lane *lane,
		       const struct pts_step *step)
{
	bool has_ended_one = false;

	for (int32_t i = step->first_act; i < step->first_act + step->acts; i++) {
		const struct pts_act act = lane->acts.items[i];
		const bool starts = act.kind == PTS_ACT_SEND || act.kind == PTS_ACT_POST ||
				    act.kind == PTS_ACT_JOIN;

		assert_false(starts && has_ended_one);
		has_ended_one = !starts;
		if (act.kind == PTS_ACT_PROBE)
			continue;
		assert_true(pts_party_is_here(actor_of(slice, act)));
		assert_ptr_equal(pts_party_step(slice, actor_of(slice, act)), step);
		assert_int_equal(actor_of(slice, act).enter, step->enter);
	}
}

static void describe(struct examined *examined, const struct pts_step *step)
{
	if (!step->site) {
		APPEND(examined->steps, "|%g", ms(step->exit));
		return;
	}
	APPEND(examined->steps, "%s %g-%g", step->site->function + strlen("MPI_"), ms(step->enter),
	       ms(step->exit));
	if (step->work_ns)
		APPEND(examined->steps, " w%g", ms(step->work_ns));
	if (step->wait)
		APPEND(examined->steps, " <%d@%g", step->late.lane, ms(step->late.enter));
	APPEND(examined->steps, "%s, ", step->is_unresolved ? " ?" : "");
}

static void take_lane(struct examined *examined, const struct pts_slice *slice, size_t index)
{
	const struct pts_lane *lane = &slice->lanes.items[index];
	int64_t now = lane->from;

	if (slice->continues && lane->is_main)
		assert_int_equal(lane->from, examined->ends_ns[index]);
	PTS_EACH(step, &lane->steps) {
		assert_true(now <= step->enter && step->enter <= step->exit);
		assert_true(step->exit <= slice->span.to);
		now = step->exit;
		check_acts(slice, lane, step);
		describe(examined, step);
		examined->waits_ms[index] += slice->weight * ms(pts_step_wait_ns(step));
		examined->unresolved += step->is_unresolved;
	}
	examined->ends_ns[index] = now;
	APPEND(examined->steps, "\n");
}

static int take(void *state, const struct pts_slice *slice, struct pts_err *err)
{
	struct examined *examined = state;

	(void)err;
	assert_true(slice->weight >= 1 && slice->span.from < slice->span.to);
	APPEND(examined->spans, "%s%g-%gx%g", examined->slices++ ? " " : "", ms(slice->span.from),
	       ms(slice->span.to), slice->weight);
	examined->run_ms += slice->weight * ms(slice->span.to - slice->span.from);
	for (size_t i = 0; i < slice->lanes.count; i++)
		take_lane(examined, slice, i);
	return 0;
}

void examine(const struct fake_recording *recording, struct examined *examined)
{
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(recording, NULL);
	struct pts_model *model = pts_profile_model(profile);
	struct pts_namer *namer = pts_namer_create(model);
	const struct pts_examination examination = {
		model,
		namer,
		pts_stacks_create(namer),
		pts_profile_db(profile),
		examined->window.to ? examined->window : (struct pts_span){ 0, PTS_TIME_LIMIT },
		examined->slice_calls,
		examined->most_events,
		&examined->extent,
	};
	struct pts_err err;

	if (pts_label_sites(model, namer, &err) || pts_examine(&examination, take, examined, &err))
		fail_msg("%s", err.text);
	pts_stacks_free(examination.stacks);
	pts_namer_free(namer);
}
