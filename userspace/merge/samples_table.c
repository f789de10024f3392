#include "merge/samples_table.h"

#include "merge/frozen.h"
#include "merge/mask.h"
#include "merge/virtual_table.h"

enum column {
	RANK,
	THREAD,
	TIME,
	WEIGHT,
	STACK,
	STATE,
	SITE,
	CPU,
	KERNEL_STACK
};

struct scan {
	const struct pts_samples_source *source;
	const struct pts_rank *rank;
	size_t ranks_left, next_process;
	struct pts_span span;
	struct pts_cursor *cursor;
	const struct pts_sample_row *row;
};

static int open_scan(void *context, int64_t rank, void **out, struct pts_err *err)
{
	const struct pts_samples_source *source = context;
	struct scan *scan = calloc(1, sizeof(*scan));

	if (!scan)
		return pts_fail_memory(err);
	scan->source = source;
	scan->rank = rank < 0 ? source->model->ranks.items : pts_model_rank(source->model, rank);
	scan->ranks_left = rank < 0 ? source->model->ranks.count : scan->rank != NULL;
	*out = scan;
	return 0;
}

static void close_scan(void *data)
{
	struct scan *scan = data;

	pts_cursor_free(scan->cursor);
	free(scan);
}

/* 1 if there is another process to read. */
static int open_next_process(struct scan *scan, struct pts_err *err)
{
	while (scan->ranks_left && scan->next_process == scan->rank->processes.count) {
		scan->rank++;
		scan->ranks_left--;
		scan->next_process = 0;
	}
	if (!scan->ranks_left)
		return 0;
	uint32_t process = scan->rank->processes.items[scan->next_process++];

	scan->span = pts_rank_span(scan->rank, scan->source->window);
	scan->cursor =
		pts_cursor_open(scan->rank->node->log, pts_stream_of(PTS_KIND_SAMPLE, process));
	return scan->cursor ? 1 : pts_fail_memory(err);
}

static int next_sample(void *data, struct pts_err *err)
{
	struct scan *scan = data;

	for (;;) {
		int rc = scan->cursor ? 1 : open_next_process(scan, err);

		if (rc <= 0)
			return rc;
		while ((scan->row = pts_cursor_next(scan->cursor)))
			if (pts_rank_has(scan->rank, scan->span,
					 pts_sample_time(scan->rank->node, scan->row->time)))
				return 1;
		rc = pts_cursor_status(scan->cursor, err);
		pts_cursor_free(PTS_MOVE(scan->cursor));
		if (rc)
			return rc;
	}
}

static void give_stack(const struct scan *scan, int64_t id, int64_t site, sqlite3_context *result)
{
	struct pts_stack stack;
	struct pts_err err;

	if (pts_stacks_resolve(scan->source->stacks, scan->rank, id, site, &stack, &err)) {
		sqlite3_result_error(result, err.text, -1);
		return;
	}
	char *text = pts_path_text(stack.path);

	if (text)
		sqlite3_result_text(result, text, -1, free);
	else
		sqlite3_result_error_nomem(result);
}

/* A column that is given no value is NULL. */
static void give_column(void *data, int column, sqlite3_context *result)
{
	const struct scan *scan = data;
	const struct pts_sample_row *row = scan->row;
	const struct pts_site *site = column == SITE ? pts_rank_site(scan->rank, row->site) : NULL;
	int thread = column == THREAD ? pts_rank_thread(scan->rank, row->tid) : -1;

	if (column == RANK)
		sqlite3_result_int(result, scan->rank->rank);
	else if (thread >= 0)
		sqlite3_result_int(result, thread);
	else if (column == TIME)
		sqlite3_result_double(result,
				      pts_seconds(pts_node_time(scan->rank->node, row->time)));
	else if (column == WEIGHT)
		sqlite3_result_double(result, pts_seconds(pts_max(row->weight_ns, 0)));
	else if (column == STACK)
		give_stack(scan, row->stack, row->site, result);
	else if (column == STATE)
		sqlite3_result_text(result, row->site ? "mpi" : "compute", -1, SQLITE_STATIC);
	else if (site)
		sqlite3_result_text(result, site->label, -1, SQLITE_STATIC);
	else if (column == CPU)
		sqlite3_result_int64(result, row->cpu);
	else if (column == KERNEL_STACK && row->kernel_stack)
		give_stack(scan, row->kernel_stack, 0, result);
}

int pts_samples_table_add(sqlite3 *db, struct pts_samples_source *source, struct pts_err *err)
{
	static const struct pts_virtual_table table = {
		.name = "samples",
		.columns = "rank INTEGER, thread INTEGER, time_s REAL, weight_s REAL, stack TEXT, "
			   "state TEXT, site TEXT, cpu INTEGER, kernel_stack TEXT",
		.open = open_scan,
		.next = next_sample,
		.column = give_column,
		.close = close_scan,
	};

	return pts_virtual_table_add(db, &table, source, err);
}
