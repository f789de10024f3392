/* Where a log that is live, or was cut short, leaves each thread. */
#include "merge/model_parts.h"
#include "merge/visit.h"

/* The rows of the latest flush so far. */
struct flush {
	PTS_ARRAY(struct pts_open_call_row) rows;
};

static int on_open_call(void *context, const void *data, struct pts_err *err)
{
	struct flush *flush = context;
	const struct pts_open_call_row *row = data;

	if (flush->rows.count && flush->rows.items[0].time != row->time)
		flush->rows.count = 0;
	struct pts_open_call_row *slot = PTS_PUSH(&flush->rows);

	if (!slot)
		return pts_fail_memory(err);
	*slot = *row;
	return 0;
}

static void leave_in_call(struct pts_rank *rank, const struct pts_open_call_row *row)
{
	struct pts_listed_thread *thread =
		pts_table_find(&rank->threads, &row->tid, sizeof(row->tid));
	int64_t duration_ns = pts_duration(row->duration_ns);

	if (thread && pts_rank_site(rank, row->site))
		thread->open_call = (struct pts_event_row){
			.time = pts_add(row->time, -duration_ns),
			.duration_ns = duration_ns,
			.site = row->site,
			.flags = PTS_EVENT_UNFINISHED,
			.peer = row->peer,
		};
}

int pts_rank_read_open_calls(struct pts_rank *rank, struct pts_err *err)
{
	struct pts_stream stream = pts_stream_of(PTS_KIND_OPEN_CALL, rank->processes.items[0]);
	struct flush flush = { 0 };
	int rc = pts_visit(rank->node->log, stream, on_open_call, &flush, err);

	PTS_EACH(row, &flush.rows)
		leave_in_call(rank, row);
	free(flush.rows.items);
	return rc;
}

const struct pts_event_row *pts_rank_open_call(const struct pts_rank *rank, int64_t tid,
					       int64_t logged_ns)
{
	const struct pts_listed_thread *thread = pts_table_find(&rank->threads, &tid, sizeof(tid));

	if (!thread || !thread->open_call.site ||
	    logged_ns > pts_node_time(rank->node, thread->open_call.time))
		return NULL;
	return &thread->open_call;
}
