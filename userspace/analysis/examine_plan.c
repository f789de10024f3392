#include "analysis/examine_plan.h"

#include "merge/matching_survey.h"

/* Empty if no call was traced. */
static struct pts_span span_of_run(const struct pts_model *model, struct pts_span window)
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
	return has_events && !model->trace_off ? pts_span_within(run, window)
					       : (struct pts_span){ 0 };
}

int pts_itinerary_plan(struct pts_itinerary *itinerary, const struct pts_examination *examination,
		       struct pts_err *err)
{
	itinerary->run = span_of_run(examination->model, examination->window);
	if (itinerary->run.from >= itinerary->run.to)
		return 0;
	if (!PTS_PUSH(&itinerary->stretches))
		return pts_fail_memory(err);
	itinerary->stretches.items[0] = (struct pts_stretch){ itinerary->run, 1 };
	return 0;
}

void pts_itinerary_clear(struct pts_itinerary *itinerary)
{
	free(itinerary->stretches.items);
}
