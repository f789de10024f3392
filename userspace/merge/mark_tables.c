#include "merge/mark_tables.h"

#include "merge/marks.h"
#include "merge/virtual_table.h"

struct scan {
	const struct pts_events_source *source;
	enum pts_kind kind;
	const struct pts_rank *next_rank, *last_rank;
	struct pts_marks marks; /* Of the current rank. */
	size_t processes_left;
	uint32_t process;
	struct pts_cursor *cursor;
	const void *row;
	struct pts_stay stay; /* For a row of values, an empty one at its time. */
};

static int open_scan(const struct pts_events_source *source, enum pts_kind kind, int64_t rank,
		     void **out, struct pts_err *err)
{
	const struct pts_model *model = source->model;
	const struct pts_rank *first = rank < 0 ? model->ranks.items : pts_model_rank(model, rank);
	struct scan *scan = *out = calloc(1, sizeof(*scan));

	if (!scan)
		return pts_fail_memory(err);
	*scan = (struct scan){ source, kind, model->ranks.count ? first : NULL };
	scan->last_rank = scan->next_rank && rank < 0 ? first + model->ranks.count - 1 : first;
	return 0;
}

static int open_visits(void *source, int64_t rank, void **out, struct pts_err *err)
{
	return open_scan(source, PTS_KIND_VISIT, rank, out, err);
}

static int open_values(void *source, int64_t rank, void **out, struct pts_err *err)
{
	return open_scan(source, PTS_KIND_MARK_VALUE, rank, out, err);
}

static void close_scan(void *data)
{
	struct scan *scan = data;

	pts_cursor_free(scan->cursor);
	pts_marks_release(&scan->marks);
	free(scan);
}

/* 1 if there is another process to read. */
static int open_next_process(struct scan *scan, struct pts_err *err)
{
	while (!scan->processes_left && scan->next_rank) {
		const struct pts_rank *rank = scan->next_rank;

		scan->next_rank = rank == scan->last_rank ? NULL : rank + 1;
		pts_marks_release(&scan->marks);

		int rc = pts_marks_load(rank, &scan->marks, err);

		if (rc)
			return rc;
		scan->processes_left = rank->processes.count;
	}
	if (!scan->processes_left)
		return 0;
	const struct pts_rank *rank = scan->marks.rank;

	scan->process = rank->processes.items[rank->processes.count - scan->processes_left--];
	scan->cursor = pts_cursor_open(rank->node->log, pts_stream_of(scan->kind, scan->process));
	return scan->cursor ? 1 : pts_fail_memory(err);
}

static bool take_row(struct scan *scan)
{
	const struct pts_mark_value_row *values = scan->row;
	struct pts_stay *stay = &scan->stay;

	if (scan->kind == PTS_KIND_VISIT)
		return pts_marks_read_stay(&scan->marks, scan->process, scan->row, stay) &&
		       pts_span_meets_region(scan->marks.rank, stay->span) &&
		       (pts_span_has(scan->source->window, stay->span.from) ||
			pts_span_overlap(stay->span, scan->source->window));
	stay->mark = pts_marks_find(&scan->marks, scan->process, values->mark);
	stay->span = pts_node_span_until(scan->marks.rank->node, values->time, 0);
	return stay->mark && pts_span_has(scan->source->window, stay->span.to);
}

static int next_row(void *data, struct pts_err *err)
{
	struct scan *scan = data;
	int rc;

	while ((rc = scan->cursor ? 1 : open_next_process(scan, err)) > 0) {
		while ((scan->row = pts_cursor_next(scan->cursor)))
			if (take_row(scan))
				return 1;
		rc = pts_cursor_status(scan->cursor, err);
		pts_cursor_free(PTS_MOVE(scan->cursor));
		if (rc)
			break;
	}
	return rc;
}

static void give(struct pts_db_value value, sqlite3_context *result)
{
	if (value.type == SQLITE_INTEGER)
		sqlite3_result_int64(result, value.integer);
	else if (value.type == SQLITE_FLOAT)
		sqlite3_result_double(result, value.real);
	else if (value.type == SQLITE_TEXT)
		sqlite3_result_text(result, value.text, -1, SQLITE_TRANSIENT);
}

static void give_of_visit(void *data, int column, sqlite3_context *result)
{
	const struct scan *scan = data;
	const struct pts_stay *stay = &scan->stay;
	int thread = pts_rank_thread(scan->marks.rank, stay->tid);
	const struct pts_db_value values[] = {
		pts_db_int(scan->marks.rank->rank),
		pts_db_if(thread >= 0, pts_db_int(thread)),
		pts_db_text(pts_mark_kind_name(stay->mark->kind)),
		pts_db_text(stay->mark->name),
		pts_db_seconds(stay->span.from),
		pts_db_seconds(stay->span.to),
		pts_db_int(stay->depth),
		pts_db_int(!!(stay->flags & PTS_VISIT_CONTINUED)),
	};

	give(values[column], result);
}

static void give_of_values(void *data, int column, sqlite3_context *result)
{
	const struct scan *scan = data;
	const struct pts_mark_value_row *row = scan->row;
	const struct pts_db_value values[] = {
		pts_db_int(scan->marks.rank->rank),    pts_db_text(scan->stay.mark->name),
		pts_db_seconds(scan->stay.span.to),    pts_db_int(row->count),
		pts_db_real(pts_mark_value(row->sum)), pts_db_real(pts_mark_value(row->min)),
		pts_db_real(pts_mark_value(row->max)), pts_db_real(pts_mark_value(row->last)),
	};

	give(values[column], result);
}

int pts_mark_tables_add(sqlite3 *db, struct pts_events_source *source, struct pts_err *err)
{
	static const struct pts_virtual_table visits = {
		.name = "visits",
		.columns = "rank INTEGER, thread INTEGER, kind TEXT, name TEXT, start_s REAL, "
			   "end_s REAL, depth INTEGER, continued INTEGER",
		.open = open_visits,
		.next = next_row,
		.column = give_of_visit,
		.close = close_scan,
	};
	static const struct pts_virtual_table series = {
		.name = "user_counter_series",
		.columns = "rank INTEGER, counter TEXT, time_s REAL, count INTEGER, sum REAL, "
			   "min REAL, max REAL, last REAL",
		.open = open_values,
		.next = next_row,
		.column = give_of_values,
		.close = close_scan,
	};

	return pts_virtual_table_add(db, &visits, source, err)
		       ?: pts_virtual_table_add(db, &series, source, err);
}
