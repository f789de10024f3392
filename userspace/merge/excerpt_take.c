/*
 * Events pass through a short queue. Whether they are wanted is decided as they enter it, and holds
 * for those that leave it then, so a piece gets the events just before it too.
 */
#include "base/queue.h"
#include "merge/excerpt_totals.h"

/* The events on each side of a piece, and the share of its own that they are within these limits.
 */
#define LEAST_MARGIN 16
#define MOST_MARGIN 1024
#define EVENTS_PER_MARGIN 8

struct delayed {
	struct pts_event event;
	struct pts_event_row row;
};

struct taker {
	const struct pts_excerpt_order *order;
	struct pts_excerpt *excerpt;
	struct pts_running_totals totals;
	struct pts_queue delayed;
	size_t margin;
	int64_t busiest_tid;

	size_t piece; /* The present one, or the next. */
	bool is_in_piece;
	int64_t events_left;
	size_t wanted; /* The events that are numbered below this in the queue. */

	bool is_skipping;
	int64_t kept_until_ns;
};

static void pts_drop_taker(struct taker *taker)
{
	pts_running_totals_clear(&taker->totals);
	free(taker->delayed.items);
}

static bool may_cut_before(const struct pts_event_row *row)
{
	return row->op == PTS_OP_GAP || pts_event_starts_call(row);
}

/* Threads come by their entries, so a long call of an idle one does not mean that a piece is near.
 */
static bool reaches(const struct taker *taker, const struct pts_event *event, int64_t ns)
{
	return (event->tid == taker->busiest_tid ? event->end_ns : event->start_ns) >= ns;
}

static void decide(struct taker *taker, const struct pts_event *event)
{
	for (; taker->piece < taker->order->count; taker->piece++) {
		struct pts_span *piece = &taker->order->pieces[taker->piece];

		if (!taker->is_in_piece) {
			if (event->end_ns >= piece->from)
				taker->wanted = taker->delayed.end + 1 + taker->margin;
			if (!reaches(taker, event, piece->from))
				return;
			taker->is_in_piece = true;
			taker->events_left += taker->order->events;
		}
		if (!may_cut_before(event->row) ||
		    (event->start_ns < piece->to && taker->events_left > 0)) {
			taker->events_left--;
			taker->wanted = taker->delayed.end + 1 + taker->margin;
			return;
		}
		piece->to = pts_clamp(event->start_ns, piece->from, piece->to);
		taker->is_in_piece = false;
	}
}

/* False without memory. */
static bool pass_on(struct taker *taker)
{
	const bool is_wanted = taker->delayed.first < taker->wanted;
	struct delayed *oldest = pts_queue_pop(&taker->delayed, sizeof(*oldest));
	struct pts_event *event = &oldest->event;

	event->row = &oldest->row;
	if (is_wanted == taker->is_skipping && may_cut_before(event->row)) {
		taker->is_skipping = !is_wanted;
		if (is_wanted && !pts_running_totals_resume(&taker->totals, taker->kept_until_ns,
							    event, taker->excerpt))
			return false;
	}
	if (!taker->is_skipping)
		taker->kept_until_ns = event->end_ns;
	return pts_running_totals_add(&taker->totals, event,
				      taker->is_skipping ? NULL : taker->excerpt);
}

static bool take_event(struct taker *taker, const struct pts_event *event)
{
	decide(taker, event);

	struct delayed *newest = pts_queue_push(&taker->delayed, sizeof(*newest));

	if (!newest)
		return false;
	newest->event = *event;
	newest->row = *event->row;
	return pts_queue_count(&taker->delayed) <= taker->margin || pass_on(taker);
}

static bool is_done(const struct taker *taker)
{
	return taker->is_skipping && taker->piece == taker->order->count &&
	       taker->delayed.first >= taker->wanted;
}

/* The matcher must learn that the rank's events stop. */
static bool finish(struct taker *taker, const struct pts_rank *rank)
{
	const struct pts_event end = { rank, rank->main_tid, rank->end_ns };

	while (!pts_queue_empty(&taker->delayed))
		if (!pass_on(taker))
			return false;
	return !taker->is_skipping ||
	       pts_running_totals_resume(&taker->totals, taker->kept_until_ns, &end,
					 taker->excerpt);
}

int pts_excerpt_take(struct pts_excerpt *excerpt, const struct pts_model *model,
		     const struct pts_rank *rank, const struct pts_excerpt_order *order,
		     struct pts_err *err)
{
	PTS_AUTO(taker)
	struct taker taker = { order, excerpt,
			       .margin = pts_clamp(order->events / EVENTS_PER_MARGIN, LEAST_MARGIN,
						   MOST_MARGIN),
			       .kept_until_ns = rank->start_ns };
	PTS_AUTO(events) struct pts_events *events = NULL;
	const struct pts_event *event;
	int rc = pts_running_totals_open(&taker.totals, rank, err);

	rc = rc ?: pts_events_open_for_matching(model, rank, &events, err);
	pts_rank_event_rows(rank, &taker.busiest_tid);
	while (rc >= 0 && !is_done(&taker) && (rc = pts_events_next(events, &event, err)) > 0)
		if (!take_event(&taker, event))
			return pts_fail_memory(err);
	if (rc < 0)
		return rc;
	return finish(&taker, rank) ? 0 : pts_fail_memory(err);
}
