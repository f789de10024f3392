/*
 * Pieces start at even distances, and each ends when the first rank has spent its events. So a
 * piece of a busy phase is shorter, and has more weight, than one of a quiet phase.
 */
#include "analysis/examine_thin.h"

#include "base/lock.h"
#include "merge/each_rank.h"

#define MOST_PIECES 64
#define LEAST_EVENTS_OF_PIECE 128 /* For the average rank. */

struct pieces {
	struct pts_span items[MOST_PIECES];
	size_t count;
};

struct thinning {
	struct pts_itinerary *itinerary;
	const struct pts_model *model;
	int64_t most;
	struct pieces planned;
	pthread_mutex_t mutex;
	struct pieces taken; /* Of all ranks so far. */
};

static double stands_for_ns(const struct pts_itinerary *itinerary, struct pts_span span)
{
	double ns = 0;

	PTS_EACH(stretch, &itinerary->stretches)
		ns += stretch->weight * (double)pts_span_overlap(stretch->span, span);
	return ns;
}

/* The time by which the stretches have stood for so much of the run. */
static int64_t time_at(const struct pts_itinerary *itinerary, double ns)
{
	PTS_EACH(stretch, &itinerary->stretches) {
		const double length_ns = (double)(stretch->span.to - stretch->span.from);

		if (ns < stretch->weight * length_ns)
			return pts_min(stretch->span.from + llround(ns / stretch->weight),
				       stretch->span.to);
		ns -= stretch->weight * length_ns;
	}
	return itinerary->run.to;
}

/* share is the part of the events that is likely to fit. Pieces lie amid what they stand for. */
static void plan_pieces(struct thinning *thinning, double share)
{
	const struct pts_itinerary *itinerary = thinning->itinerary;
	const int64_t of_rank = thinning->most / (int64_t)thinning->model->ranks.count;
	struct pieces *pieces = &thinning->planned;

	pieces->count = share >= 1 ? 1 : pts_clamp(of_rank / LEAST_EVENTS_OF_PIECE, 1, MOST_PIECES);

	const double period_ns = stands_for_ns(itinerary, itinerary->run) / (double)pieces->count;
	int64_t to = itinerary->run.to;

	for (size_t i = pieces->count; i--; to = pieces->items[i].from) {
		const double ns = period_ns * ((double)i + fmax(1 - share, 0) / 2);

		pieces->items[i] = (struct pts_span){ pts_min(time_at(itinerary, ns), to), to };
	}
	thinning->taken = *pieces;
}

/* A rank with few events still gets the average, or it would end every piece. */
static int take_rank(void *context, const struct pts_rank *rank, struct pts_err *err)
{
	struct thinning *thinning = context;
	const struct pts_model *model = thinning->model;
	struct pieces own = thinning->planned;
	const double share =
		fmax((double)pts_rank_event_rows(rank, NULL) / (double)thinning->itinerary->events,
		     1 / (double)model->ranks.count);
	const struct pts_excerpt_order order = { own.items, own.count,
						 llround(ceil(share * (double)thinning->most /
							      (double)own.count)) };
	int rc = pts_excerpt_take(&thinning->itinerary->excerpts.items[rank - model->ranks.items],
				  model, rank, &order, err);
	PTS_HOLD(&thinning->mutex);

	for (size_t i = 0; i < own.count; i++)
		thinning->taken.items[i].to = pts_min(thinning->taken.items[i].to, own.items[i].to);
	return rc;
}

/* False without memory. */
static bool add_piece(struct pts_itinerary *narrowed, const struct pts_itinerary *whole,
		      struct pts_span piece, double period_ns)
{
	const double piece_ns = stands_for_ns(whole, piece);

	PTS_EACH(stretch, &whole->stretches) {
		if (!pts_span_overlap(stretch->span, piece))
			continue;

		struct pts_stretch *part = PTS_PUSH(&narrowed->stretches);

		if (!part)
			return false;
		*part = (struct pts_stretch){ pts_span_within(stretch->span, piece),
					      stretch->weight * fmax(period_ns / piece_ns, 1) };
	}
	return true;
}

static bool narrow(struct pts_itinerary *itinerary, const struct pieces *pieces)
{
	struct pts_itinerary whole = *itinerary;
	const double run_ns = stands_for_ns(&whole, whole.run);
	size_t filled = 0;
	bool done = true;

	for (size_t i = 0; i < pieces->count; i++)
		filled += stands_for_ns(&whole, pieces->items[i]) > 0;
	itinerary->extent.is_thinned =
		pieces->count > 1 || stands_for_ns(&whole, pieces->items[0]) < run_ns;
	memset(&itinerary->stretches, 0, sizeof(itinerary->stretches));
	for (size_t i = 0; done && filled && i < pieces->count; i++)
		done = add_piece(itinerary, &whole, pieces->items[i], run_ns / (double)filled);
	free(whole.stretches.items);
	return done;
}

int pts_itinerary_thin(struct pts_itinerary *itinerary, const struct pts_model *model, int64_t most,
		       double window_share, struct pts_err *err)
{
	struct thinning thinning = { itinerary, model, most };

	if (!PTS_EXTEND(&itinerary->excerpts, model->ranks.count))
		return pts_fail_memory(err);
	plan_pieces(&thinning, (double)most / ((double)itinerary->events * window_share));

	int rc = pts_each_mpi_rank(model, "choosing calls to examine", take_rank, &thinning, err);

	if (rc)
		return rc;
	itinerary->events = 0;
	PTS_EACH(excerpt, &itinerary->excerpts)
		itinerary->events += excerpt->events;
	return narrow(itinerary, &thinning.taken) ? 0 : pts_fail_memory(err);
}
