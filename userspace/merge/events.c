#include "merge/events.h"

struct thread {
	struct pts_event event;
	struct pts_cursor *cursor;
	const struct pts_event_row *held; /* Read already, but a gap goes first. */
	bool damaged, left_open;
};

struct pts_events {
	PTS_ARRAY(struct thread) threads;
	PTS_ARRAY(struct thread *) heap;
	bool started;
};

static const struct pts_event_row lost_rows = { .op = PTS_OP_GAP, .peer = PTS_PEER_NONE };

static void show_gap(struct pts_event *event, const struct pts_event_row *row, int64_t until_ns)
{
	event->start_ns = pts_min(event->end_ns, until_ns);
	event->end_ns = until_ns;
	event->row = row;
}

/* No later chunk tells that a stream's last ones are gone, so any damage in the log may be that. */
static int show_end(struct thread *thread, struct pts_err *err)
{
	const struct pts_rank *rank = thread->event.rank;
	const int64_t *offsets;
	int rc = pts_cursor_status(thread->cursor, err);

	if (rc || thread->event.row == &lost_rows || !pts_log_damage(rank->node->log, &offsets))
		return rc;
	show_gap(&thread->event, &lost_rows, pts_max(rank->end_ns, thread->event.end_ns));
	return 1;
}

static const struct pts_event_row *next_row(struct thread *thread)
{
	const struct pts_event *event = &thread->event;
	const struct pts_event_row *row = PTS_MOVE(thread->held) ?: pts_cursor_next(thread->cursor);

	if (row || thread->left_open)
		return row;
	thread->left_open = true;
	return pts_rank_open_call(event->rank, event->tid, event->end_ns);
}

static int advance(struct thread *thread, struct pts_err *err)
{
	const struct pts_event_row *row = next_row(thread);
	struct pts_event *event = &thread->event;

	if (!row)
		return show_end(thread, err);

	int64_t start_ns = pts_node_time(event->rank->node, row->time);

	if (!thread->damaged && pts_cursor_skipped(thread->cursor)) {
		thread->damaged = true;
		thread->held = row;
		show_gap(event, &lost_rows, start_ns);
	} else if (row->op == PTS_OP_GAP) {
		show_gap(event, row, start_ns);
	} else {
		event->start_ns = start_ns;
		event->end_ns = pts_node_end_time(event->rank->node, row->time, row->duration_ns);
		event->row = row;
	}
	return 1;
}

/* Request numbers tell apart two starts that the clock cannot. */
static bool earlier(const struct thread *a, const struct thread *b)
{
	if (a->event.start_ns != b->event.start_ns)
		return a->event.start_ns < b->event.start_ns;
	if (a->event.row->request != b->event.row->request)
		return a->event.row->request < b->event.row->request;
	return a < b;
}

static void sift_down(struct pts_events *events, size_t at)
{
	struct thread **heap = events->heap.items, *moving = heap[at];

	for (size_t child; (child = 2 * at + 1) < events->heap.count; at = child) {
		if (child + 1 < events->heap.count && earlier(heap[child + 1], heap[child]))
			child++;
		if (!earlier(heap[child], moving))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

static bool add_thread(struct pts_events *events, const struct pts_rank *rank, int64_t tid)
{
	const struct pts_stream stream = { PTS_KIND_EVENT, rank->processes.items[0], tid };
	struct thread *thread = PTS_PUSH(&events->threads);

	if (!thread)
		return false;
	thread->event = (struct pts_event){ rank, tid, .end_ns = rank->start_ns };
	thread->cursor = pts_cursor_open(rank->node->log, stream);
	return thread->cursor;
}

static bool has_stream(const struct pts_stream *streams, size_t count, int64_t tid)
{
	for (size_t i = 0; i < count; i++)
		if (streams[i].tid == tid)
			return true;
	return false;
}

static int add_threads(struct pts_events *events, const struct pts_rank *rank, struct pts_err *err)
{
	if (!rank->is_mpi)
		return 0;

	const struct pts_stream *streams;
	size_t count = pts_log_streams_of(rank->node->log, PTS_KIND_EVENT, rank->processes.items[0],
					  &streams);

	for (size_t i = 0; i < count; i++)
		if (!add_thread(events, rank, streams[i].tid))
			return pts_fail_memory(err);
	PTS_TABLE_EACH(struct pts_thread, listed, &rank->threads)
		if (listed->open_call.site && !has_stream(streams, count, listed->tid) &&
		    !add_thread(events, rank, listed->tid))
			return pts_fail_memory(err);
	return 0;
}

static int build_heap(struct pts_events *events, struct pts_err *err)
{
	PTS_EACH(thread, &events->threads) {
		int rc = advance(thread, err);

		if (rc < 0)
			return rc;
		if (!rc)
			continue;
		struct thread **slot = PTS_PUSH(&events->heap);

		if (!slot)
			return pts_fail_memory(err);
		*slot = thread;
	}
	for (size_t at = events->heap.count / 2; at--;)
		sift_down(events, at);
	return 0;
}

int pts_events_open(const struct pts_model *model, const struct pts_rank *rank,
		    struct pts_events **out, struct pts_err *err)
{
	PTS_AUTO(events) struct pts_events *events = calloc(1, sizeof(*events));
	const struct pts_rank *ranks = rank ?: model->ranks.items;
	size_t count = rank ? 1 : model->ranks.count;
	int rc = 0;

	if (!events)
		return pts_fail_memory(err);
	for (size_t i = 0; i < count && !rc; i++)
		rc = add_threads(events, &ranks[i], err);
	rc = rc ?: build_heap(events, err);
	if (!rc)
		*out = PTS_MOVE(events);
	return rc;
}

void pts_events_free(struct pts_events *events)
{
	if (!events)
		return;
	PTS_EACH(thread, &events->threads)
		pts_cursor_free(thread->cursor);
	free(events->threads.items);
	free(events->heap.items);
	free(events);
}

int pts_events_next(struct pts_events *events, const struct pts_event **event, struct pts_err *err)
{
	struct thread **heap = events->heap.items;

	if (events->started && events->heap.count) {
		int rc = advance(heap[0], err);

		if (rc < 0)
			return rc;
		if (!rc)
			heap[0] = heap[--events->heap.count];
		sift_down(events, 0);
	}
	events->started = true;
	if (!events->heap.count)
		return 0;
	*event = &heap[0]->event;
	return 1;
}
