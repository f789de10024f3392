#include "analysis/examine_plan.h"

#include "analysis/examine_gaps.h"
#include "analysis/examine_thin.h"
#include "merge/matching_survey.h"

/* docs/tables.md and docs/architecture.md give it. */
#define MOST_EVENTS 4000000
/* A window opens just after a long wait more often than it should. Trimming it ends that. */
#define MOST_TRIMMED 0.125
#define LEAST_CALLS_TO_TRIM 1024
/* Ranks do not pause at one instant. Up to this part of the run, that is not worth a remark. */
#define RAGGED_SHARE 0.002
/* Of the run. Where only pieces can be examined, a longer absence from the region gets none. */
#define LONG_ABSENCES 256

/* Empty if no call was traced. */
static struct pts_span span_of_run(const struct pts_model *model)
{
	struct pts_span run = { INT64_MAX, INT64_MIN };
	bool has_events = false;

	PTS_EACH(rank, &model->ranks) {
		if (!rank->is_mpi)
			continue;
		run = (struct pts_span){ pts_min(run.from, rank->start_ns),
					 pts_max(run.to, rank->end_ns) };
		has_events |= pts_traced_threads(rank) > 0;
	}
	return has_events && !model->trace_off ? run : (struct pts_span){ 0 };
}

bool pts_recorded_time(struct pts_mask *mask, const struct pts_model *model, struct pts_span window)
{
	size_t settled = 0;

	PTS_EACH(rank, &model->ranks) {
		if (rank->is_mpi &&
		    !pts_mask_add_part(mask, rank->recorded, pts_rank_span(rank, window)))
			return false;
		if (mask->pieces.count > 2 * settled) {
			pts_mask_settle(mask);
			settled = mask->pieces.count;
		}
	}
	pts_mask_settle(mask);
	return true;
}

/* The time in run at which some rank is in the region, with the short absences between. */
static bool find_visits(struct pts_mask *visits, const struct pts_model *model, struct pts_span run)
{
	const int64_t short_ns = (run.to - run.from) / LONG_ABSENCES;

	PTS_EACH(rank, &model->ranks) {
		const struct pts_span life = pts_rank_span(rank, run);
		struct pts_span stay = pts_mask_first(rank->region, life);

		PTS_MASK_EACH(visit, rank->region, life) {
			if (visit.from - stay.to > short_ns) {
				if (!pts_mask_add(visits, stay))
					return false;
				stay.from = visit.from;
			}
			stay.to = visit.to;
		}
		if (!pts_mask_add(visits, stay))
			return false;
	}
	pts_mask_settle(visits);
	return true;
}

/* Leaves of the stretches what the mask has. */
static bool narrow_to(struct pts_itinerary *itinerary, const struct pts_mask *mask)
{
	const struct pts_itinerary whole = *itinerary;
	bool done = true;

	memset(&itinerary->stretches, 0, sizeof(itinerary->stretches));
	PTS_EACH(stretch, &whole.stretches)
		PTS_MASK_EACH(span, mask, stretch->span) {
			struct pts_stretch *part = PTS_PUSH(&itinerary->stretches);

			if (part)
				*part = (struct pts_stretch){ span, stretch->weight };
			done &= part != NULL;
		}
	free(whole.stretches.items);
	return done;
}

/* Time in which all ranks were traced. Its head and tail are the parts that resemble a gap. */
struct window {
	struct pts_span span;
	int64_t head_ns, tail_ns;
};

static int64_t length_of(struct pts_span span)
{
	return span.to - span.from;
}

/* The multiples of the golden ratio spread evenly, and keep step with no program. */
static int64_t trimming(const struct pts_gap_side *side, int64_t window_ns, size_t number)
{
	const double share = MOST_TRIMMED * fmod((double)(number + 1) * 0.6180339887, 1);

	if (side->calls < LEAST_CALLS_TO_TRIM)
		return 0;
	return llround(share * (double)pts_min(window_ns, 2 * side->reach_ns));
}

/* The one before that gap, or after the last. It is empty if a gap touches the run's edge. */
static struct window window_at(const struct pts_common_gaps *gaps, struct pts_span run,
			       size_t index)
{
	const struct pts_common_gap *before = index ? &gaps->all.items[index - 1] : NULL;
	const struct pts_common_gap *after =
		index < gaps->all.count ? &gaps->all.items[index] : NULL;
	struct window window = { { before ? before->span.to : run.from,
				   after ? after->span.from : run.to } };
	const int64_t whole_ns = length_of(window.span);

	window.span.from +=
		before && !before->is_pause ? trimming(&before->after, whole_ns, 2 * index) : 0;
	window.span.to -=
		after && !after->is_pause ? trimming(&after->before, whole_ns, 2 * index + 1) : 0;

	const int64_t ns = length_of(window.span);

	window.head_ns = before ? pts_min(before->after.reach_ns, ns) : 0;
	window.tail_ns = after ? pts_min(after->before.reach_ns, ns) : 0;
	return window;
}

static bool add_stretch(struct pts_itinerary *itinerary, struct pts_span span, double more_ns)
{
	struct pts_stretch *stretch = length_of(span) ? PTS_PUSH(&itinerary->stretches) : NULL;

	if (stretch)
		*stretch = (struct pts_stretch){ span, 1 + more_ns / (double)length_of(span) };
	return stretch || !length_of(span);
}

/*
 * A gap is a busy phase. A long window may hold a quiet one, such as the start of the program, and
 * that must stand only for itself.
 */
static bool add_window(struct pts_itinerary *itinerary, struct window window, double before_ns,
		       double after_ns)
{
	const struct pts_span span = window.span;
	const struct pts_span middle = { span.from + window.head_ns, span.to - window.tail_ns };

	if (length_of(middle) <= window.head_ns + window.tail_ns)
		return add_stretch(itinerary, span, before_ns + after_ns);
	return add_stretch(itinerary, (struct pts_span){ span.from, middle.from }, before_ns) &&
	       add_stretch(itinerary, middle, 0) &&
	       add_stretch(itinerary, (struct pts_span){ middle.to, span.to }, after_ns);
}

/* No slice stands for the time in which all ranks were paused. */
static int64_t missing_ns(const struct pts_itinerary *itinerary, struct pts_span gap)
{
	return itinerary->has_pauses ? pts_mask_ns(&itinerary->recorded, gap) : length_of(gap);
}

static bool has_gaps(const struct pts_itinerary *itinerary, const struct pts_common_gaps *gaps)
{
	int64_t ns = 0;

	PTS_EACH(gap, &gaps->all) {
		if (!gap->is_pause)
			return true;
		ns += missing_ns(itinerary, gap->span);
	}
	return (double)ns > RAGGED_SHARE * (double)itinerary->extent.run_ns;
}

/* The tail before a gap and the head after it share it, by their lengths. */
static bool add_windows(struct pts_itinerary *itinerary, const struct pts_common_gaps *gaps)
{
	struct window window = window_at(gaps, itinerary->run, 0);
	double before_ns = 0;

	for (size_t i = 1; i <= gaps->all.count; i++) {
		const struct window next = window_at(gaps, itinerary->run, i);
		const double gap_ns =
			itinerary->extent.has_gaps
				? (double)missing_ns(itinerary, (struct pts_span){ window.span.to,
										   next.span.from })
				: 0;
		const double share =
			(double)window.tail_ns / (double)pts_max(window.tail_ns + next.head_ns, 1);

		if (!add_window(itinerary, window, before_ns, share * gap_ns))
			return false;
		before_ns = (1 - share) * gap_ns;
		window = next;
	}
	return add_window(itinerary, window, before_ns, 0);
}

static int plan_windows(struct pts_itinerary *itinerary, const struct pts_examination *examination,
			struct pts_err *err)
{
	struct pts_common_gaps gaps = { 0 };
	int rc = examination->is_plain
			 ? 0
			 : pts_common_gaps_find(&gaps, examination, itinerary->run, err);

	itinerary->extent.has_gaps = has_gaps(itinerary, &gaps);
	if (!rc && !add_windows(itinerary, &gaps))
		rc = pts_fail_memory(err);
	free(gaps.all.items);
	return rc;
}

int pts_itinerary_plan(struct pts_itinerary *itinerary, const struct pts_examination *examination,
		       struct pts_err *err)
{
	const struct pts_model *model = examination->model;
	const struct pts_span whole = span_of_run(model);
	const int64_t most = examination->most_events ?: MOST_EVENTS;
	const bool has_region = model->region && !examination->is_plain;
	PTS_AUTO(mask) struct pts_mask visits = { 0 };

	if (whole.from >= whole.to || !pts_span_overlap(whole, examination->window))
		return 0;
	itinerary->run = pts_span_within(whole, examination->window);
	if (!pts_recorded_time(&itinerary->recorded, model, itinerary->run) ||
	    (has_region && !find_visits(&visits, model, itinerary->run)))
		return pts_fail_memory(err);
	PTS_EACH(rank, &model->ranks) {
		itinerary->events += pts_rank_event_rows(rank, NULL);
		itinerary->has_pauses |= rank->recorded != NULL;
	}
	itinerary->extent.run_ns = missing_ns(itinerary, itinerary->run);

	int rc = plan_windows(itinerary, examination, err);

	if (rc || !itinerary->stretches.count || itinerary->events <= most)
		return rc;
	if (has_region && !narrow_to(itinerary, &visits))
		return pts_fail_memory(err);
	const struct pts_span wanted = has_region ? pts_mask_hull(&visits) : itinerary->run;

	if (has_region)
		itinerary->extent.run_ns = pts_mask_ns(&visits, wanted);
	return pts_itinerary_thin(itinerary, model, most,
				  (double)length_of(wanted) / (double)length_of(whole), err);
}

void pts_itinerary_clear(struct pts_itinerary *itinerary)
{
	PTS_EACH(excerpt, &itinerary->excerpts)
		free(excerpt->bytes.items);
	free(itinerary->excerpts.items);
	free(itinerary->stretches.items);
	pts_mask_release(&itinerary->recorded);
}
