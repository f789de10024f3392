/* The tables of calls and of windows. A window is read as one long call of its thread. */
#include "merge/event_tables.h"
#include "merge/events.h"
#include "merge/mask.h"
#include "merge/virtual_table.h"

enum column {
	RANK,
	THREAD,
	FUNCTION,
	SITE,
	START,
	END,
	BYTES,
	POLLS
};

enum window_column {
	WINDOW_FROM = THREAD + 1,
	WINDOW_TO,
	WINDOW_CALLS
};

struct call {
	const struct pts_rank *rank; /* NULL for no call. */
	int64_t tid, site, start_ns, end_ns, bytes, polls;
	int64_t calls; /* Of a window. */
	bool unfinished;
};

/* A call's rows may have other threads' between them, so it is whole only once the next begins. */
struct scan {
	const struct pts_events_source *source;
	const struct pts_rank *next_rank;
	size_t ranks_left;
	struct pts_events *events;
	struct pts_table latest; /* int64_t tid to that thread's struct call. */
	struct call call;
	bool of_windows;
};

static int open_scan(void *context, int64_t rank, void **out, struct pts_err *err)
{
	const struct pts_events_source *source = context;
	const struct pts_model *model = source->model;
	struct scan *scan = calloc(1, sizeof(*scan));

	if (!scan)
		return pts_fail_memory(err);
	scan->source = source;
	scan->next_rank = rank < 0 ? model->ranks.items : pts_model_rank(model, rank);
	scan->ranks_left = rank < 0 ? model->ranks.count : scan->next_rank != NULL;
	*out = scan;
	return 0;
}

static void close_scan(void *data)
{
	struct scan *scan = data;

	pts_events_free(scan->events);
	pts_table_clear(&scan->latest);
	free(scan);
}

static struct call call_of(const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;

	return (struct call){
		.rank = row->op == PTS_OP_GAP ? NULL : event->rank,
		.tid = event->tid,
		.site = row->site,
		.start_ns = event->start_ns,
		.end_ns = event->end_ns,
		.polls = row->op == PTS_OP_POLLS ? row->bytes : 0,
		.unfinished = row->flags & PTS_EVENT_UNFINISHED,
	};
}

static void extend_window(struct call *window, const struct pts_event *event)
{
	if (!window->rank)
		*window = call_of(event);
	window->start_ns = pts_min(window->start_ns, event->start_ns);
	window->end_ns = pts_max(window->end_ns, event->end_ns);
	window->calls += pts_event_starts_call(event->row);
}

/* Leaves in scan->call the call, if any, that this event shows to be whole. */
static int take_event(struct scan *scan, const struct pts_event *event, struct pts_err *err)
{
	const struct pts_event_row *row = event->row;
	struct call *latest = pts_table_obtain(&scan->latest, &event->tid, sizeof(event->tid),
					       sizeof(*latest), NULL);

	if (!latest)
		return pts_fail_memory(err);
	if (scan->of_windows && row->op != PTS_OP_GAP) {
		extend_window(latest, event);
	} else if (!(row->flags & PTS_EVENT_SAME_CALL)) {
		scan->call = *latest;
		*latest = call_of(event);
	}
	pts_accumulate(&latest->bytes, pts_event_bytes(row));
	return 1;
}

/* One step towards the next call. 0 at the end. */
static int step(struct scan *scan, struct pts_err *err)
{
	const struct pts_event *event;
	int rc = scan->events ? pts_events_next(scan->events, &event, err) : 0;

	if (rc)
		return rc < 0 ? rc : take_event(scan, event, err);

	struct call *last = pts_table_first(&scan->latest);

	if (last) {
		scan->call = *last;
		pts_table_remove(&scan->latest, last);
		return 1;
	}
	if (!scan->ranks_left)
		return 0;
	scan->ranks_left--;
	pts_events_free(PTS_MOVE(scan->events));
	return pts_events_open(scan->source->model, scan->next_rank++, &scan->events, err) ?: 1;
}

static bool is_wanted(const struct scan *scan)
{
	const struct call *call = &scan->call;
	const struct pts_span span = scan->source->window;
	const struct pts_span own = { call->start_ns, call->end_ns };

	if (!call->rank || own.from >= span.to)
		return false;
	if (scan->of_windows)
		return own.to >= span.from &&
		       pts_mask_share(call->rank->region, own, PTS_ALL_TIME) > 0;
	return own.from >= span.from && pts_mask_has_call(call->rank->region, own);
}

static int next_call(void *data, struct pts_err *err)
{
	struct scan *scan = data;

	for (;;) {
		scan->call.rank = NULL;

		int rc = step(scan, err);

		if (rc <= 0 || is_wanted(scan))
			return rc;
	}
}

/* A column that is given no value is NULL. */
static void give_column(void *data, int column, sqlite3_context *result)
{
	const struct call *call = &((const struct scan *)data)->call;
	const struct pts_site *site =
		column == FUNCTION || column == SITE ? pts_rank_site(call->rank, call->site) : NULL;
	int thread = column == THREAD ? pts_rank_thread(call->rank, call->tid) : -1;

	if (column == RANK)
		sqlite3_result_int(result, call->rank->rank);
	else if (thread >= 0)
		sqlite3_result_int(result, thread);
	else if (site)
		sqlite3_result_text(result, column == SITE ? site->label : site->function, -1,
				    SQLITE_STATIC);
	else if (column == START)
		sqlite3_result_double(result, pts_seconds(call->start_ns));
	else if (column == END && !call->unfinished)
		sqlite3_result_double(result, pts_seconds(call->end_ns));
	else if (column == BYTES && !call->unfinished)
		sqlite3_result_int64(result, call->bytes);
	else if (column == POLLS && call->polls)
		sqlite3_result_int64(result, call->polls);
}

int pts_calls_table_add(sqlite3 *db, struct pts_events_source *source, struct pts_err *err)
{
	static const struct pts_virtual_table table = {
		.name = "calls",
		.columns = "rank INTEGER, thread INTEGER, function TEXT, site TEXT, start_s REAL, "
			   "end_s REAL, bytes INTEGER, polls INTEGER",
		.open = open_scan,
		.next = next_call,
		.column = give_column,
		.close = close_scan,
	};

	return pts_virtual_table_add(db, &table, source, err);
}

static int next_window(void *data, struct pts_err *err)
{
	struct scan *scan = data;

	scan->of_windows = true;
	return next_call(scan, err);
}

static void give_window_column(void *data, int column, sqlite3_context *result)
{
	const struct call *window = &((const struct scan *)data)->call;

	if (column == WINDOW_FROM)
		sqlite3_result_double(result, pts_seconds(window->start_ns));
	else if (column == WINDOW_TO)
		sqlite3_result_double(result, pts_seconds(window->end_ns));
	else if (column == WINDOW_CALLS)
		sqlite3_result_int64(result, window->calls);
	else
		give_column(data, column, result);
}

int pts_windows_table_add(sqlite3 *db, struct pts_events_source *source, struct pts_err *err)
{
	static const struct pts_virtual_table table = {
		.name = "windows",
		.columns = "rank INTEGER, thread INTEGER, from_s REAL, to_s REAL, calls INTEGER",
		.open = open_scan,
		.next = next_window,
		.column = give_window_column,
		.close = close_scan,
	};

	return pts_virtual_table_add(db, &table, source, err);
}
