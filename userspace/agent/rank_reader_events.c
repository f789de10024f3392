/* The threads' rings of events, and what a thread leaves open when the process ends. */
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/rank_reader_state.h"
#include "mpi-shim/state.h"

/* The rank gets room back in steps, and need not wait for the end of a long drain. */
#define EVENTS_PER_STEP 4096
#define READ_AHEAD 16
#define EVENTS_PER_BATCH 64
/* More than a thread can lose between two drains, and small enough to add up. */
#define MOST_LOST (INT64_C(1) << 40)

/* Rows of the ring's current thread, on their way to the log. */
struct batch {
	size_t count;
	struct pts_event_row rows[EVENTS_PER_BATCH];
};

static void log_batch(struct pts_rank_reader *reader, const struct pts_rank_ring *ring,
		      struct batch *batch)
{
	pts_writer_append_events(reader->context.writer, ring->stream, batch->rows, batch->count);
	batch->count = 0;
}

static uint32_t tid_of(struct pts_rank_reader *reader, struct pts_rank_ring *ring, uint32_t own_tid)
{
	if (own_tid != ring->own_tid) {
		ring->own_tid = own_tid;
		ring->stream.tid = reader->context.translate_tid(reader->context.owner, own_tid);
	}
	return ring->stream.tid;
}

static void log_event(struct pts_rank_reader *reader, struct pts_rank_ring *ring, uint32_t own_tid,
		      const struct pts_event_row *row)
{
	tid_of(reader, ring, own_tid);
	pts_writer_append(reader->context.writer, ring->stream, row);
}

static bool is_site(const struct pts_rank_reader *reader, uint32_t site)
{
	return site && site <= reader->site_pcs.count;
}

static bool is_peer(const struct pts_rank_reader *reader, int32_t peer)
{
	return peer >= PTS_PEER_OTHER_WORLD && (!reader->initialized || peer < reader->world_size);
}

static bool has_sound_flags(const struct pts_shared_event *event)
{
	return event->flags <= PTS_EVENT_SAME_CALL ||
	       (event->flags == PTS_EVENT_BY_BUDGET && event->op == PTS_OP_GAP) ||
	       (event->flags == PTS_EVENT_STILL_OPEN && event->op == PTS_OP_POST);
}

/* True for the first row of a call, or of a run of polls. */
static bool begins_call(const struct pts_shared_event *event)
{
	return !event->flags && event->op != PTS_OP_GAP && event->op < PTS_OP_SENT_BEFORE;
}

static bool is_sound(const struct pts_rank_reader *reader, const struct pts_shared_event *event)
{
	return event->op <= PTS_OP_COLLECTIVES_BEFORE && has_sound_flags(event) &&
	       (event->op == PTS_OP_GAP ? !event->site : is_site(reader, event->site)) &&
	       is_peer(reader, event->peer) &&
	       (event->bytes | event->bytes_in | event->request) <= INT64_MAX;
}

static void log_comm(struct pts_rank_reader *reader, const struct pts_shared_event *event)
{
	struct pts_comm_row row = {
		.time = pts_rank_reader_time(reader, event->start),
		.id = event->comm,
		.key = (int64_t)(event->request & INT64_MAX),
		.size = (int64_t)(event->bytes & UINT32_MAX),
		.inter = event->bytes_in != 0,
	};

	pts_rank_reader_log(reader, PTS_KIND_COMM, &row);
}

static void log_operation(struct pts_rank_reader *reader, struct pts_rank_ring *ring,
			  const struct pts_shared_event *event, struct batch *batch)
{
	if (batch->count == EVENTS_PER_BATCH || event->tid != ring->own_tid)
		log_batch(reader, ring, batch);
	uint32_t tid = tid_of(reader, ring, event->tid);
	int64_t start = pts_rank_reader_time(reader, event->start);
	int64_t end = pts_rank_reader_time(reader, event->end);

	batch->rows[batch->count++] = (struct pts_event_row){
		.time = start,
		.duration_ns = end > start ? end - start : 0,
		.site = event->site,
		.op = event->op,
		.flags = event->flags,
		.comm = event->comm,
		.peer = event->peer,
		.tag = event->tag,
		.bytes = (int64_t)event->bytes,
		.bytes_in = (int64_t)event->bytes_in,
		.request = (int64_t)event->request,
	};
	if (!begins_call(event))
		return;
	ring->last_start = event->start;
	if (!reader->context.calls)
		return;
	uint32_t state =
		event->site | (event->op == PTS_OP_POLLS || end <= start ? 0 : PTS_STATE_TIMED);

	pts_call_history_add(reader->context.calls, tid,
			     (struct pts_traced_call){ start, end, state });
}

/* Before the ring is read, so that a call is seen either here or there. */
static void peek_at_state(struct pts_rank_reader *reader, size_t index)
{
	const struct pts_shared_thread *shared = reader->rings.items[index].shared;
	uint32_t state = (uint32_t)PTS_ACQUIRE(shared->state), own_tid = PTS_LOAD(shared->tid);
	struct pts_traced_call open = { 0 };
	uint64_t since = 0;

	if (state & PTS_STATE_TIMED) {
		open.state = state;
		since = PTS_LOAD(shared->entered);
	} else if (PTS_ACQUIRE(shared->polls)) {
		open.state = PTS_LOAD(shared->polls_site) & PTS_STATE_SITE_MASK;
		since = PTS_LOAD(shared->polls_start);
	}
	pts_rank_reader_scan(reader);

	struct pts_rank_ring *ring = &reader->rings.items[index];

	if (is_site(reader, open.state & PTS_STATE_SITE_MASK) && since != ring->last_start)
		open.from = pts_rank_reader_time(reader, since);
	else
		open.state = 0;
	pts_call_history_peek(reader->context.calls, tid_of(reader, ring, own_tid),
			      is_site(reader, state) ? state : 0, open);
}

static int64_t newly_lost(struct pts_rank_reader *reader, struct pts_rank_ring *ring)
{
	uint64_t lost = PTS_LOAD(ring->shared->lost), increase = lost - ring->lost;

	ring->lost = lost;
	if (increase <= MOST_LOST)
		return (int64_t)increase;
	pts_rank_reader_damaged(reader);
	return 0;
}

/* The pages stay the rank's. Left mapped, all rings of all threads would be resident here too. */
static void unmap_step(const struct pts_rank_ring *ring)
{
	uintptr_t page_mask = (uintptr_t)getpagesize() - 1;
	uint64_t events = MIN(EVENTS_PER_STEP, ring->capacity);
	const struct pts_shared_event *first =
		&ring->shared->ring[(ring->tail - events) & (ring->capacity - 1)];
	uintptr_t from = (uintptr_t)first & ~page_mask,
		  to = (uintptr_t)(first + events) & ~page_mask;

	madvise((void *)from, to - from, MADV_DONTNEED);
}

int64_t pts_rank_reader_drain_ring(struct pts_rank_reader *reader, size_t index)
{
	if (reader->context.calls)
		peek_at_state(reader, index);

	uint64_t head = PTS_ACQUIRE(reader->rings.items[index].shared->head);

	pts_rank_reader_scan(reader); /* Now the sites of all events before head are known. */

	struct pts_rank_ring *ring = &reader->rings.items[index];
	int64_t lost = newly_lost(reader, ring);
	struct batch batch;

	batch.count = 0;
	if (head - ring->tail > ring->capacity) {
		pts_rank_reader_damaged(reader);
		ring->tail = head;
	}
	while (ring->tail != head) {
		struct pts_shared_event event =
			ring->shared->ring[ring->tail++ & (ring->capacity - 1)];

		__builtin_prefetch(
			&ring->shared->ring[(ring->tail + READ_AHEAD) & (ring->capacity - 1)]);
		if (event.op == PTS_SHARED_OP_COMM) {
			log_comm(reader, &event);
		} else if (is_sound(reader, &event)) {
			log_operation(reader, ring, &event, &batch);
		} else {
			pts_rank_reader_damaged(reader);
			lost++;
		}
		if (ring->tail % EVENTS_PER_STEP == 0) {
			PTS_PUBLISH(ring->shared->tail, ring->tail);
			unmap_step(ring);
		}
	}
	PTS_PUBLISH(ring->shared->tail, ring->tail);
	log_batch(reader, ring, &batch);
	return lost;
}

static struct pts_event_row until_end(struct pts_rank_reader *reader, uint64_t start, int64_t end)
{
	int64_t time = pts_rank_reader_time(reader, start);

	if (time > end)
		time = end;
	return (struct pts_event_row){ .time = time,
				       .duration_ns = end - time,
				       .peer = PTS_PEER_NONE };
}

/* False if the thread was in no call, or in one that has written its event. */
static bool open_call(struct pts_rank_reader *reader, const struct pts_rank_ring *ring,
		      const struct pts_shared_thread *thread, int64_t end,
		      struct pts_event_row *row)
{
	int32_t peer = (int32_t)(thread->state >> PTS_STATE_PEER_SHIFT);
	bool timed = thread->state & PTS_STATE_TIMED;

	*row = timed ? until_end(reader, thread->entered, end)
		     : (struct pts_event_row){ .time = end };
	row->site = (int64_t)(thread->state & PTS_STATE_SITE_MASK);
	row->flags = PTS_EVENT_UNFINISHED;
	row->peer = is_peer(reader, peer) ? peer : PTS_PEER_NONE;
	return is_site(reader, row->site) && !(timed && thread->entered == ring->last_start);
}

static bool open_polls(struct pts_rank_reader *reader, const struct pts_shared_thread *thread,
		       int64_t end, struct pts_event_row *row)
{
	if (!thread->polls || thread->polls > INT64_MAX || !is_site(reader, thread->polls_site))
		return false;
	*row = until_end(reader, thread->polls_start, end);
	row->site = thread->polls_site;
	row->op = PTS_OP_POLLS;
	row->bytes = (int64_t)thread->polls;
	return true;
}

static void finish_thread(struct pts_rank_reader *reader, struct pts_rank_ring *ring, int64_t end)
{
	struct pts_shared_thread thread = *ring->shared;
	struct pts_event_row rows[2];
	size_t count = open_polls(reader, &thread, end, rows);

	count += open_call(reader, ring, &thread, end, &rows[count]);
	if (thread.gap && thread.gap <= INT64_MAX) {
		struct pts_event_row gap = {
			.time = count ? rows[0].time : end,
			.op = PTS_OP_GAP,
			.flags = (int64_t)(thread.gap_flags & PTS_EVENT_BY_BUDGET),
			.peer = PTS_PEER_NONE,
			.bytes = (int64_t)thread.gap,
		};

		log_event(reader, ring, thread.tid, &gap);
	}
	for (size_t i = 0; i < count; i++)
		log_event(reader, ring, thread.tid, &rows[i]);
}

void pts_rank_reader_finish(struct pts_rank_reader *reader, int64_t end)
{
	PTS_EACH(ring, &reader->rings)
		finish_thread(reader, ring, end);
}

void pts_rank_reader_open_calls(struct pts_rank_reader *reader, int64_t now)
{
	struct pts_open_call_row row = { now };

	PTS_EACH(ring, &reader->rings) {
		struct pts_shared_thread thread = { .state = PTS_ACQUIRE(ring->shared->state) };
		struct pts_event_row call;

		thread.entered = PTS_LOAD(ring->shared->entered);
		if (!open_call(reader, ring, &thread, now, &call))
			continue;
		row = (struct pts_open_call_row){ now,
						  tid_of(reader, ring, PTS_LOAD(ring->shared->tid)),
						  call.site, call.duration_ns, call.peer };
		pts_rank_reader_log(reader, PTS_KIND_OPEN_CALL, &row);
	}
	if (!row.site)
		pts_rank_reader_log(reader, PTS_KIND_OPEN_CALL, &row);
}
