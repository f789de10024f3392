#include "analysis/examine_gaps.h"

#include "base/lock.h"
#include "merge/each_rank.h"

#define UNJOINED_GAPS 1024

enum coverage {
	COVERAGE_UNKNOWN,
	COVERAGE_WHOLE,	   /* Of its main thread. */
	COVERAGE_UNTRACED, /* It has calls without events. */
};

struct search {
	const struct pts_model *model;
	struct pts_span run;
	PTS_ARRAY(enum coverage) coverage; /* Parallel to the model's ranks. */
	pthread_mutex_t mutex;		   /* For the rest. */
	struct pts_common_gaps *gaps;
	size_t joined;
};

struct thread {
	int64_t tid;
	int64_t calls, last_end_ns;
	struct pts_common_gap gap; /* The latest, whose window after is still open. */
};

static int compare_starts(const void *a, const void *b)
{
	return pts_compare(((const struct pts_common_gap *)a)->span.from,
			   ((const struct pts_common_gap *)b)->span.from);
}

/* Ties are broken too, so the order in which ranks are read does not matter. */
static bool is_busier(const struct pts_common_gap *a, const struct pts_common_gap *b)
{
	return (pts_compare(a->calls, b->calls)
			?: pts_compare(a->before.calls, b->before.calls)
			?: pts_compare(a->after.calls, b->after.calls)
			?: pts_compare(a->before.reach_ns, b->before.reach_ns)
			?: pts_compare(a->after.reach_ns, b->after.reach_ns)) > 0;
}

static void join_gaps(struct search *search)
{
	struct pts_common_gap *all = search->gaps->all.items, *last = all;

	if (!search->gaps->all.count)
		return;
	qsort(all, search->gaps->all.count, sizeof(*all), compare_starts);
	for (struct pts_common_gap *gap = all + 1; gap < all + search->gaps->all.count; gap++) {
		const struct pts_span both = { last->span.from,
					       pts_max(last->span.to, gap->span.to) };

		if (gap->span.from > last->span.to) {
			*++last = *gap;
			continue;
		}
		const bool is_pause = last->is_pause && gap->is_pause;

		if (is_busier(gap, last))
			*last = *gap;
		last->is_pause = is_pause;
		last->span = both;
	}
	search->joined = search->gaps->all.count = last + 1 - all;
}

/* The time that half of the window's calls would take at the gap's pace, or the gap's own. */
static int64_t reach_ns(const struct pts_common_gap *gap, int64_t calls)
{
	const double share = gap->calls ? fmin((double)calls / 2 / (double)gap->calls, 1) : 1;

	return pts_max(llround(share * (double)(gap->span.to - gap->span.from)), 1);
}

static bool add_gap(struct search *search, const struct thread *thread)
{
	struct pts_common_gap gap = thread->gap;

	if (!pts_span_overlap(gap.span, search->run))
		return true;
	gap.after = (struct pts_gap_side){ thread->calls, reach_ns(&gap, thread->calls) };
	gap.before.reach_ns = reach_ns(&gap, gap.before.calls);
	gap.span = pts_span_within(gap.span, search->run);

	PTS_HOLD(&search->mutex);
	struct pts_common_gap *slot = PTS_PUSH(&search->gaps->all);

	if (!slot)
		return false;
	*slot = gap;
	if (search->gaps->all.count > 2 * search->joined + UNJOINED_GAPS)
		join_gaps(search);
	return true;
}

static bool start_gap(struct search *search, struct thread *thread, struct pts_span span,
		      int64_t calls)
{
	if (span.from >= span.to)
		return true;
	if (!add_gap(search, thread))
		return false;
	thread->gap = (struct pts_common_gap){ span, pts_duration(calls), { thread->calls } };
	thread->calls = 0;
	return true;
}

static bool take_event(struct search *search, struct thread *thread, const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;
	struct pts_span span = { event->start_ns, event->end_ns };

	thread->last_end_ns = event->end_ns;
	if (pts_event_starts_call(row))
		pts_accumulate(&thread->calls, row->op == PTS_OP_POLLS ? row->bytes : 1);
	if (row->op != PTS_OP_GAP)
		return true;
	const struct pts_span first = pts_mask_first(event->rank->recorded, span);
	const bool is_pause = !row->bytes && first.to - first.from < span.to - span.from;

	/* A gap starts with the call before it, but up to the pause no call is missing. */
	if (is_pause && first.from == span.from)
		span.from = first.to;
	span = pts_rank_span(event->rank, span);
	if (!start_gap(search, thread, span, row->bytes))
		return false;
	thread->gap.is_pause |= is_pause && span.from < span.to;
	return true;
}

static bool add_pauses(struct search *search, const struct pts_rank *rank)
{
	PTS_AUTO(mask) struct pts_mask pauses = { 0 };

	if (!pts_mask_add_rest(&pauses, rank->recorded, pts_rank_span(rank, search->run)))
		return false;
	PTS_EACH(pause, &pauses.pieces)
		if (!add_gap(search, &(struct thread){ .gap = { pause->span, .is_pause = true } }))
			return false;
	return true;
}

/* Only the main thread and the busiest count: an idle thread's gap lasts until its next call. */
static int search_rank(void *context, const struct pts_rank *rank, struct pts_err *err)
{
	struct search *search = context;
	const enum coverage coverage = search->coverage.items[rank - search->model->ranks.items];
	struct thread main = { rank->main_tid, .last_end_ns = rank->start_ns }, busiest = main;
	PTS_AUTO(events) struct pts_events *events = NULL;
	const struct pts_event *event;

	if (!add_pauses(search, rank))
		return pts_fail_memory(err);
	pts_rank_event_rows(rank, &busiest.tid);
	if (coverage == COVERAGE_WHOLE && busiest.tid == main.tid)
		return 0;

	int rc = pts_events_open(search->model, rank, &events, err);
	struct thread *last = busiest.tid == main.tid ? &main : &busiest;

	while (rc >= 0 && (rc = pts_events_next(events, &event, err)) > 0)
		if ((event->tid == main.tid || event->tid == busiest.tid) &&
		    !take_event(search, event->tid == main.tid ? &main : &busiest, event))
			return pts_fail_memory(err);
	if (rc)
		return rc;
	/* A gap is logged when it ends, so a log that is live or cut short may lack the last. */
	if (coverage == COVERAGE_UNTRACED && !rank->node->ended &&
	    !start_gap(search, last, (struct pts_span){ last->last_end_ns, rank->end_ns }, 0))
		return pts_fail_memory(err);
	return add_gap(search, &main) && add_gap(search, &busiest) ? 0 : pts_fail_memory(err);
}

/* The reducers have read every event, which spares reading most runs again. */
static void read_coverage(struct search *search, sqlite3 *db)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *rows = pts_db_query(db, "SELECT rank, untraced > 0, traced_s >= wall_s "
					      "FROM ranks JOIN _rank_calls USING (rank)");

	while (sqlite3_step(rows) == SQLITE_ROW) {
		const struct pts_rank *rank =
			pts_model_rank(search->model, sqlite3_column_int64(rows, 0));
		const int64_t *offsets;

		if (!rank)
			continue;

		enum coverage *coverage =
			&search->coverage.items[rank - search->model->ranks.items];

		if (sqlite3_column_int(rows, 1))
			*coverage = COVERAGE_UNTRACED;
		else if (sqlite3_column_int(rows, 2) && !pts_log_damage(rank->node->log, &offsets))
			*coverage = COVERAGE_WHOLE;
	}
}

int pts_common_gaps_find(struct pts_common_gaps *gaps, const struct pts_examination *examination,
			 struct pts_span run, struct pts_err *err)
{
	struct search search = { examination->model, run, .gaps = gaps };

	if (!PTS_EXTEND(&search.coverage, search.model->ranks.count))
		return pts_fail_memory(err);
	read_coverage(&search, examination->db);

	int rc = pts_each_mpi_rank(search.model, "finding the windows", search_rank, &search, err);

	join_gaps(&search);
	free(search.coverage.items);
	return rc;
}
