/* The visits of regions: those that have ended, from the rings, and pieces of those still open. */
#include <sys/param.h>

#include "agent/marker_reader_state.h"
#include "agent/procfs.h"

/* A visit that is younger at a flush is logged whole, or cut at the next one. */
#define YOUNGEST_CUT_NS PTS_NS_PER_MS
/* A calm drain comes five times later than a usual one. */
#define CALM_SHARE_OF_RING 16

static int64_t time_of(const struct pts_marker_reader *reader, uint64_t stamp)
{
	return pts_timebase_to_ns(reader->context.timebase, stamp);
}

static uint32_t tid_of(const struct pts_marker_reader *reader, struct pts_marker_ring *ring,
		       uint32_t own_tid)
{
	if (own_tid != ring->own_tid) {
		ring->own_tid = own_tid;
		ring->tid = pts_procfs_translate_tid(reader->context.process, (pid_t)own_tid);
	}
	return ring->tid;
}

static bool has_visited(const struct pts_marker_ring *ring, uint32_t name)
{
	return name <= PTS_MARKER_NAMES && ring->visited[name];
}

/* What --trace all lets through must not starve the regions once it is taken back. */
static bool is_rationed(const struct pts_marker_reader *reader)
{
	return reader->context.settings->trace != PTS_TRACE_ALL;
}

/*
 * Each thread's visits of one region and length may take as much of the allowance as is left to
 * all the others. So a hot region stops at a half, and one that has had little always gets more.
 */
static bool admit(struct pts_marker_reader *reader, const struct pts_marker_ring *ring,
		  uint32_t name, int64_t duration_ns)
{
	struct pts_visited *visited = &reader->visited.items[ring->visited[name] - 1];
	uint64_t *logged = &visited->logged[pts_marker_length(MAX(duration_ns, 0))];

	if (*logged + reader->logged >= reader->allowance)
		return false;
	*logged += is_rationed(reader);
	return true;
}

/* A thread's rows are in order of their ends, whatever its stamps say. */
static void log_visit(struct pts_marker_reader *reader, struct pts_marker_ring *ring, int64_t from,
		      struct pts_visit_row row)
{
	row.time = ring->latest = MAX(row.time, ring->latest);
	row.duration_ns = MAX(row.time - from, 0);
	row.mark = reader->names.items[row.mark - 1].id;
	reader->logged += is_rationed(reader);
	pts_marker_reader_log(reader, PTS_KIND_VISIT, &row);
}

static void log_piece(struct pts_marker_reader *reader, struct pts_marker_ring *ring, size_t depth,
		      int64_t until, int flags)
{
	struct pts_open_visit *open = &ring->open[depth];

	log_visit(reader, ring, open->logged_until ?: time_of(reader, open->frame.start),
		  (struct pts_visit_row){
			  .time = until,
			  .tid = open->tid,
			  .mark = open->frame.name,
			  .depth = (int64_t)depth,
			  .flags = flags | (open->logged_until ? PTS_VISIT_CONTINUED : 0),
		  });
	open->logged_until = flags & PTS_VISIT_GOES_ON ? ring->latest : 0;
}

static void take_visit(struct pts_marker_reader *reader, struct pts_marker_ring *ring,
		       struct pts_marker_visit visit, uint64_t present)
{
	if (!has_visited(ring, visit.name) || visit.depth >= PTS_MARKER_DEPTH) {
		pts_marker_reader_damaged(reader);
		return;
	}
	const struct pts_open_visit *open = &ring->open[visit.depth];
	int64_t start = time_of(reader, MIN(visit.start, present));
	int64_t end = time_of(reader, MIN(visit.end, present));

	ring->ended[visit.depth] = visit.start;
	if (open->logged_until && open->frame.start == visit.start)
		log_piece(reader, ring, visit.depth, end, 0);
	else if (admit(reader, ring, visit.name, end - start))
		log_visit(reader, ring, start,
			  (struct pts_visit_row){ .time = end,
						  .tid = tid_of(reader, ring, visit.tid),
						  .mark = visit.name,
						  .depth = visit.depth });
}

/* By its index, as a scan may move it. */
static struct pts_marker_ring *drain_ring(struct pts_marker_reader *reader, size_t index)
{
	uint64_t head = PTS_ACQUIRE(reader->rings.items[index].shared->head);
	uint64_t present = pts_timebase_stamp(reader->context.timebase);

	/* After the head, so that every name before it is known. */
	pts_marker_reader_scan(reader);

	struct pts_marker_ring *ring = &reader->rings.items[index];

	if (head - ring->tail > ring->capacity) {
		pts_marker_reader_damaged(reader);
		ring->tail = head;
	}
	reader->is_calm &= head - ring->tail < ring->capacity / CALM_SHARE_OF_RING;
	for (; ring->tail != head; ring->tail++)
		take_visit(reader, ring, ring->shared->ring[ring->tail & (ring->capacity - 1)],
			   present);
	PTS_PUBLISH(ring->shared->tail, head);
	return ring;
}

void pts_marker_reader_drain_visits(struct pts_marker_reader *reader)
{
	reader->is_calm = true;
	pts_marker_reader_scan(reader);
	for (size_t i = 0; i < reader->rings.count; i++)
		drain_ring(reader, i);
}

/* Leaves out the frames from the first that began after the stamp cut, as those may be torn. */
static void copy_frames(const struct pts_marker_thread *shared, uint64_t cut,
			struct pts_marker_frame *frames)
{
	uint64_t depth = PTS_ACQUIRE(shared->depth);

	for (size_t i = 0; i < MIN(depth, PTS_MARKER_DEPTH); i++) {
		struct pts_marker_frame frame;

		frame.name = PTS_LOAD(shared->frames[i].name);
		frame.clock = PTS_LOAD(shared->frames[i].clock);
		frame.start = PTS_LOAD(shared->frames[i].start);
		if (frame.start >= cut)
			return;
		frames[i] = frame;
	}
}

/* An end can be missing from a ring that was full. The visit then ends with its last piece. */
static void renew_open_visit(struct pts_marker_reader *reader, struct pts_marker_ring *ring,
			     size_t depth, struct pts_marker_frame frame)
{
	struct pts_open_visit *open = &ring->open[depth];

	if (!has_visited(ring, frame.name) || ring->ended[depth] >= frame.start)
		frame = (struct pts_marker_frame){ 0 };
	if (frame.name && open->frame.name && open->frame.start == frame.start)
		return;
	if (open->logged_until) {
		open->logged_until = ring->latest;
		log_piece(reader, ring, depth, ring->latest, 0);
	}
	*open = (struct pts_open_visit){ frame };
	if (frame.name)
		open->tid = tid_of(reader, ring, PTS_LOAD(ring->shared->tid));
}

static bool is_within_itself(const struct pts_marker_ring *ring, size_t depth)
{
	for (size_t outer = 0; outer < depth; outer++)
		if (ring->open[outer].frame.name == ring->open[depth].frame.name)
			return true;
	return false;
}

/* Counts a visit that its process did not live to end. False if it lay within a pause. */
static bool gather(struct pts_marker_reader *reader, const struct pts_marker_ring *ring,
		   size_t depth, uint64_t end)
{
	const struct pts_marker_frame *frame = &ring->open[depth].frame;
	uint64_t clock = PTS_LOAD(reader->header->clock);
	uint64_t ns = pts_marker_ns(frame->clock, pts_marker_clock(clock, end), reader->scale);
	struct pts_marker_bucket *bucket =
		&reader->names.items[frame->name - 1].gathered[pts_marker_bucket_of(ns)];

	if (!ns && pts_marker_is_paused(clock))
		return false;
	bucket->calls++;
	bucket->sum_ns += is_within_itself(ring, depth) ? 0 : ns;
	return true;
}

/* The instant at which open visits are cut. */
struct cut {
	uint64_t stamp;
	int64_t time;
	bool is_end;
};

static void cut_visit(struct pts_marker_reader *reader, struct pts_marker_ring *ring, size_t depth,
		      struct cut cut)
{
	const struct pts_open_visit *open = &ring->open[depth];
	int64_t age = cut.time - time_of(reader, open->frame.start);
	bool is_due = cut.is_end ? gather(reader, ring, depth, cut.stamp)
				 : age >= YOUNGEST_CUT_NS &&
					   !pts_marker_is_paused(PTS_LOAD(reader->header->clock));

	if (is_due &&
	    (admit(reader, ring, open->frame.name, age) || (cut.is_end && open->logged_until)))
		log_piece(reader, ring, depth, cut.time, PTS_VISIT_GOES_ON);
}

void pts_marker_reader_cut_visits(struct pts_marker_reader *reader, int64_t now, bool has_ended)
{
	uint64_t present = pts_timebase_stamp(reader->context.timebase);
	double stamps_ago = (double)(time_of(reader, present) - now) /
			    pts_timebase_ns_per_stamp(reader->context.timebase);
	const struct cut cut = { present - (uint64_t)(int64_t)stamps_ago, now, has_ended };

	__atomic_store_n(&reader->header->cut, present, __ATOMIC_SEQ_CST);
	reader->is_calm = true;
	pts_marker_reader_scan(reader);
	for (size_t i = 0; i < reader->rings.count; i++) {
		struct pts_marker_frame frames[PTS_MARKER_DEPTH] = { 0 };

		/* Before the ring, which then tells of those that have ended meanwhile. */
		copy_frames(reader->rings.items[i].shared, present, frames);

		struct pts_marker_ring *ring = drain_ring(reader, i);

		for (size_t depth = PTS_MARKER_DEPTH; depth--;)
			renew_open_visit(reader, ring, depth, frames[depth]);
		for (size_t depth = PTS_MARKER_DEPTH; depth--;)
			if (ring->open[depth].frame.name)
				cut_visit(reader, ring, depth, cut);
	}
}
