#include "merge/event_tables.h"
#include "merge/message_mask.h"
#include "merge/virtual_table.h"

enum column {
	SRC,
	DST,
	TAG,
	BYTES,
	SEND,
	RECEIVE
};

struct scan {
	const struct pts_model *model;
	struct pts_span window;
	struct pts_matching *matching;
	const struct pts_message *message;
};

/* Knowing the source saves nothing: its messages may end on any rank. */
static int open_scan(void *context, int64_t src, void **out, struct pts_err *err)
{
	const struct pts_events_source *source = context;
	PTS_AUTO(memory) struct scan *scan = calloc(1, sizeof(*scan));

	(void)src;
	if (!scan)
		return pts_fail_memory(err);
	scan->model = source->model;
	scan->window = source->window;

	int rc = pts_matching_open(source->model, &scan->matching, err);

	if (!rc)
		*out = PTS_MOVE(scan);
	return rc;
}

static void close_scan(void *data)
{
	struct scan *scan = data;

	pts_matching_free(scan->matching);
	free(scan);
}

static int next_message(void *data, struct pts_err *err)
{
	struct scan *scan = data;
	int rc;

	do
		rc = pts_matching_next(scan->matching, &scan->message, err);
	while (rc > 0 && !(pts_span_has(scan->window, scan->message->send.start_ns) &&
			   pts_message_is_in_region(scan->model, scan->message)));
	return rc;
}

static void give_column(void *data, int column, sqlite3_context *result)
{
	const struct pts_message *message = ((const struct scan *)data)->message;
	const int64_t integers[] = {
		[SRC] = message->src,
		[DST] = message->dst,
		[TAG] = message->tag,
		[BYTES] = message->bytes,
	};

	if (column < SEND)
		sqlite3_result_int64(result, integers[column]);
	else if (column == SEND)
		sqlite3_result_double(result, pts_seconds(message->send.start_ns));
	else if (message->matched)
		sqlite3_result_double(result, pts_seconds(message->receive.end_ns));
}

int pts_messages_table_add(sqlite3 *db, struct pts_events_source *source, struct pts_err *err)
{
	static const struct pts_virtual_table table = {
		.name = "messages",
		.columns = "src INTEGER, dst INTEGER, tag INTEGER, bytes INTEGER, send_s REAL, "
			   "recv_s REAL",
		.open = open_scan,
		.next = next_message,
		.column = give_column,
		.close = close_scan,
	};

	return pts_virtual_table_add(db, &table, source, err);
}
