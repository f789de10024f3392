/* Reads the events of all ranks into the ledger, and cuts a slice off it whenever one is ripe. */
#include "analysis/examine.h"

#include "analysis/examine_plan.h"
#include "analysis/regions.h"
#include "analysis/slice_cut.h"
#include "analysis/slice_polls.h"
#include "analysis/waits_mark.h"
#include "base/errand.h"
#include "base/progress.h"

#define SLICE_CALLS (1 << 20)
/* A cut waits for this many more calls: a send is matched only when its receive has completed. */
#define LOOKAHEAD_CALLS (1 << 17)
#define PROGRESS_EVENTS (1 << 14)

struct cut {
	struct pts_span span;
	const struct pts_stretch *stretch; /* NULL for time that is passed over. */
	int64_t ripe_at;		   /* In calls read. */
};

struct pass {
	const struct pts_examination *examination;
	pts_slice_taker *take;
	void *state;
	struct pts_itinerary itinerary;
	struct pts_events *events;
	struct pts_matching *matching;
	struct pts_ledger ledger;
	struct pts_polls polls;
	struct pts_regions *regions;
	struct pts_slice slice;
	struct pts_extent extent;
	struct pts_errand delivery; /* While it runs, it owns the three above. */
	struct pts_queue cuts;
	size_t stretch;	      /* The first that has not been marked to its end. */
	int64_t marked_until; /* The end of the latest cut. */
	int64_t marked_calls; /* Those read by then. */
};

static void pts_drop_pass(struct pass *pass)
{
	struct pts_err after_the_first;

	pts_errand_await(&pass->delivery, &after_the_first);
	if (pass->examination->meanwhile)
		pts_errand_await(pass->examination->meanwhile, &after_the_first);
	pts_slice_clear(&pass->slice);
	pts_regions_free(pass->regions);
	pts_polls_clear(&pass->polls);
	pts_ledger_clear(&pass->ledger);
	pts_matching_free(pass->matching);
	pts_events_free(pass->events);
	pts_itinerary_clear(&pass->itinerary);
	free(pass->cuts.items);
}

static void add_to_extent(struct pts_extent *extent, const struct pts_slice *slice)
{
	extent->ns += slice->span.to - slice->span.from;
	PTS_EACH(lane, &slice->lanes) {
		const size_t count = lane->steps.count;

		extent->calls += (int64_t)count - (count && !lane->steps.items[count - 1].site);
	}
}

static int deliver(void *context, struct pts_err *err)
{
	struct pass *pass = context;
	struct pts_slice *slice = &pass->slice;

	pts_slice_mark_waits(slice);
	add_to_extent(&pass->extent, slice);

	int rc = pass->regions ? pts_regions_assign(pass->regions, slice, err) : 0;

	return rc ?: pass->take(pass->state, slice, err);
}

static int cut_slice(struct pass *pass, const struct cut *cut, struct pts_err *err)
{
	struct pts_slice *slice = &pass->slice;

	slice->span = cut->span;
	slice->continues = cut->span.from > cut->stretch->span.from;
	slice->weight = cut->stretch->weight;
	if (!pts_slice_cut_steps(slice, &pass->ledger, cut->span.to == cut->stretch->span.to))
		return pts_fail_memory(err);
	return pts_polls_divide(&pass->polls, slice, &pass->ledger, err)
		       ?: (pts_slice_cut_acts(slice, &pass->ledger) ? 0 : pts_fail_memory(err));
}

static int hand_over(struct pass *pass, const struct cut *cut, struct pts_err *err)
{
	int rc = pts_errand_await(&pass->delivery, err) ?: cut_slice(pass, cut, err);

	if (rc || !pass->examination->overlaps)
		return rc ?: deliver(pass, err);
	pts_errand_start(&pass->delivery);
	return 0;
}

static int make_cuts(struct pass *pass, int64_t calls, struct pts_err *err)
{
	for (const struct cut *cut;
	     (cut = pts_queue_peek(&pass->cuts, sizeof(*cut))) && cut->ripe_at <= calls;
	     pass->cuts.first++) {
		int rc = cut->stretch ? hand_over(pass, cut, err) : 0;

		if (rc)
			return rc;
		pts_ledger_drop(&pass->ledger, cut->span.to);
	}
	return 0;
}

/* Marks where to cut, now that the calls which start before horizon are read. */
static bool mark_cuts(struct pass *pass, int64_t horizon)
{
	const int64_t most = pass->examination->slice_calls ?: SLICE_CALLS;

	while (pass->stretch < pass->itinerary.stretches.count && horizon > pass->marked_until) {
		const struct pts_stretch *stretch = &pass->itinerary.stretches.items[pass->stretch];
		const bool is_inside = pass->marked_until >= stretch->span.from;
		const int64_t limit = is_inside ? stretch->span.to : stretch->span.from;

		if (horizon < limit && pass->ledger.calls - pass->marked_calls < most)
			break;

		struct cut *cut = pts_queue_push(&pass->cuts, sizeof(*cut));

		if (!cut)
			return false;
		*cut = (struct cut){ { pass->marked_until, pts_min(horizon, limit) },
				     is_inside ? stretch : NULL,
				     pass->ledger.calls + LOOKAHEAD_CALLS };
		pass->marked_until = cut->span.to;
		pass->marked_calls = pass->ledger.calls;
		pass->stretch += is_inside && horizon >= limit;
	}
	return true;
}

static int take_event(struct pass *pass, const struct pts_event *event, struct pts_err *err)
{
	int64_t token;

	if (!pts_ledger_add(&pass->ledger, event, &token))
		return pts_fail_memory(err);

	int rc = pts_matching_take(pass->matching, event, token, err);

	for (const struct pts_message *message; (message = pts_matching_ready(pass->matching));)
		pts_ledger_match(&pass->ledger, message);
	if (!rc && !mark_cuts(pass, pts_events_horizon(pass->events)))
		return pts_fail_memory(err);
	return rc ?: make_cuts(pass, pass->ledger.calls, err);
}

static bool is_over(const struct pass *pass)
{
	return pass->stretch == pass->itinerary.stretches.count && pts_queue_empty(&pass->cuts);
}

static int finish(struct pass *pass, struct pts_err *err)
{
	const struct pts_message *message;
	int rc;

	while ((rc = pts_matching_next(pass->matching, &message, err)) > 0)
		pts_ledger_match(&pass->ledger, message);
	if (!rc && !mark_cuts(pass, INT64_MAX))
		return pts_fail_memory(err);
	return rc ?: make_cuts(pass, INT64_MAX, err);
}

static int read_events(struct pass *pass, struct pts_err *err)
{
	PTS_TASK("examining the calls", pass->itinerary.events);

	for (int64_t count = 1; !is_over(pass); count++) {
		const struct pts_event *event;
		int rc = pts_events_next(pass->events, &event, err);

		if (rc <= 0)
			return rc ?: finish(pass, err);
		rc = take_event(pass, event, err);
		if (rc)
			return rc;
		if (count % PROGRESS_EVENTS == 0)
			pts_progress_add(PROGRESS_EVENTS);
	}
	return 0;
}

static int open_readers(struct pass *pass, struct pts_err *err)
{
	const struct pts_model *model = pass->examination->model;
	const struct pts_excerpt *excerpts = pass->itinerary.excerpts.items;
	int rc = pts_ledger_open(&pass->ledger, model, err);

	if (!rc && !pass->examination->is_plain)
		rc = pts_regions_open(pass->examination, &pass->regions, err);
	rc = rc ?: pts_matching_open_fed(model, excerpts, &pass->matching, err);
	return rc ?: pts_events_open_excerpts(model, excerpts, NULL, &pass->events, err);
}

static int travel(struct pass *pass, struct pts_err *err)
{
	struct pts_errand *meanwhile = pass->examination->meanwhile;
	int rc = pass->itinerary.stretches.count ? open_readers(pass, err) : 0;

	if (rc)
		return rc;
	if (meanwhile)
		pts_errand_start(meanwhile);
	rc = read_events(pass, err) ?: pts_errand_await(&pass->delivery, err);
	return rc || !meanwhile ? rc : pts_errand_await(meanwhile, err);
}

int pts_examine(const struct pts_examination *examination, pts_slice_taker *take, void *state,
		struct pts_err *err)
{
	PTS_AUTO(pass)
	struct pass pass = { examination,
			     take,
			     state,
			     .slice.model = examination->model,
			     .delivery = { deliver, &pass },
			     .marked_until = INT64_MIN };
	int rc = pts_itinerary_plan(&pass.itinerary, examination, err);

	pass.extent = pass.itinerary.extent;
	rc = rc ?: travel(&pass, err);
	if (!rc && examination->extent)
		*examination->extent = pass.extent;
	return rc;
}
