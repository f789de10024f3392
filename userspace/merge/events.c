#include "merge/events.h"

#include "merge/excerpt.h"

/* For matching: the events that a rank may give in a row, and all ranks together. */
#define BURST 256
#define ALL_BURSTS (1 << 19)

/* What the threads of one rank share. */
struct process {
	struct pts_gaps gaps;
	struct pts_table comms; /* int64_t id to struct comm. */
	size_t threads_left;
};

struct comm {
	int64_t collectives;
	int64_t gaps; /* The count holds while the process has had this many. */
};

struct thread {
	struct pts_event event;
	struct pts_cursor *cursor;
	struct pts_excerpt_reader *reader; /* In place of cursor, for all of a rank's threads. */
	struct process *process;
	const struct pts_event_row *held; /* Read already, but a gap goes first. */
	const struct pts_node *node;
	int64_t time, duration_ns; /* If has_times, those from which the event has its own. */
	bool has_times, damaged, left_open, ended;
	bool is_alone; /* In its rank. */
};

/* With the time beside the pointer, ordering thousands of threads touches few of them. */
struct place {
	int64_t start_ns;
	struct thread *thread; /* NULL once it has ended. */
};

struct pts_events {
	PTS_ARRAY(struct process) processes;
	PTS_ARRAY(struct thread) threads;
	/*
	 * A tournament. Thread i is at threads.count + i, and place p has the earlier of 2p and
	 * 2p + 1, so the next event is at 1. Unlike in a heap, no load depends on a comparison.
	 */
	struct place *places;
	const struct pts_excerpt *excerpts; /* That of the first rank read, or NULL. */
	bool started, for_matching;
	int burst, burst_left;
};

static const struct pts_event_row lost_rows = { .op = PTS_OP_GAP, .peer = PTS_PEER_NONE };

/* A cursor tells of its first damage only, so nothing after that can be counted on. */
void pts_gaps_add(struct pts_gaps *gaps, const struct pts_event *gap)
{
	int64_t until_ns = gap->is_loss ? INT64_MAX : gap->end_ns;

	gaps->until_ns = gaps->count++ ? pts_max(gaps->until_ns, until_ns) : until_ns;
}

static void show_gap(struct pts_event *event, const struct pts_event_row *row, int64_t until_ns)
{
	event->start_ns = pts_min(event->end_ns, until_ns);
	event->end_ns = until_ns;
	event->is_loss = row == &lost_rows;
	event->row = row;
}

/* No later chunk tells that a stream's last ones are gone, so any damage in the log may be that. */
static int show_end(const struct pts_events *events, struct thread *thread, struct pts_err *err)
{
	const struct pts_rank *rank = thread->event.rank;
	const int64_t *offsets;
	int rc = pts_cursor_status(thread->cursor, err);

	if (rc || thread->ended)
		return rc;
	thread->ended = true;

	bool is_last = !--thread->process->threads_left;

	thread->event.is_end = !pts_log_damage(rank->node->log, &offsets);
	if (thread->event.is_end && !(is_last && events->for_matching))
		return 0;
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

static inline int advance(const struct pts_events *events, struct thread *thread,
			  struct pts_err *err)
{
	if (thread->reader)
		return pts_excerpt_next(thread->reader, &thread->event);

	const struct pts_event_row *row = next_row(thread);
	struct pts_event *event = &thread->event;

	if (!row)
		return show_end(events, thread, err);

	/* A call's rows share their times, and a clock's map is dear. */
	bool is_known = row->time == thread->time && thread->has_times;
	int64_t start_ns = is_known ? event->start_ns : pts_node_time(thread->node, row->time);

	thread->has_times = false;
	if (!thread->damaged && pts_cursor_skipped(thread->cursor)) {
		thread->damaged = true;
		thread->held = row;
		show_gap(event, &lost_rows, start_ns);
	} else if (row->op == PTS_OP_GAP) {
		if (pts_gap_is_of_others(row))
			event->end_ns = start_ns;
		show_gap(event, row, start_ns);
	} else if (row->flags & PTS_EVENT_STILL_OPEN) {
		show_gap(event, row, event->end_ns);
	} else {
		event->start_ns = start_ns;
		if (!is_known || row->duration_ns != thread->duration_ns)
			event->end_ns =
				pts_node_end_time(thread->node, row->time, row->duration_ns);
		thread->time = row->time;
		thread->duration_ns = row->duration_ns;
		thread->has_times = true;
		event->row = row;
	}
	return 1;
}

/* Request numbers tell apart two starts that the clock cannot. */
static bool wins_tie(const struct thread *a, const struct thread *b)
{
	if (!a || !b)
		return a;
	if (a->event.row->request != b->event.row->request)
		return a->event.row->request < b->event.row->request;
	return a < b;
}

static inline struct place earlier(struct place a, struct place b)
{
	if (__builtin_expect(a.start_ns == b.start_ns, 0))
		return wins_tie(a.thread, b.thread) ? a : b;

	/* No predictor can guess this, so it must not become a branch. */
	const struct place both[] = { a, b };

	return (struct place){ pts_min(a.start_ns, b.start_ns),
			       both[b.start_ns < a.start_ns].thread };
}

static struct place place_of(struct thread *thread, bool has_event)
{
	return has_event ? (struct place){ thread->event.start_ns, thread }
			 : (struct place){ INT64_MAX };
}

static void replay(struct pts_events *events, struct thread *thread, bool has_event)
{
	size_t at = events->threads.count + (thread - events->threads.items);
	struct place *places = events->places, winner = place_of(thread, has_event);

	for (; at > 1; at /= 2) {
		places[at] = winner;
		winner = earlier(winner, places[at ^ 1]);
	}
	places[1] = winner;
}

static bool add_thread(struct pts_events *events, const struct pts_rank *rank,
		       struct process *process, int64_t tid)
{
	const struct pts_stream stream = { PTS_KIND_EVENT, rank->processes.items[0], tid };
	struct thread *thread = PTS_PUSH(&events->threads);

	if (!thread)
		return false;
	thread->event = (struct pts_event){ rank, tid, .end_ns = rank->start_ns };
	thread->process = process;
	thread->node = rank->node;
	process->threads_left++;
	thread->cursor = pts_cursor_open(rank->node->log, stream);
	return thread->cursor;
}

static bool add_excerpt(struct pts_events *events, const struct pts_rank *rank,
			struct process *process)
{
	struct thread *thread = PTS_PUSH(&events->threads);

	if (!thread)
		return false;
	thread->event.rank = rank;
	thread->process = process;
	process->threads_left = 1;
	thread->reader = calloc(1, sizeof(*thread->reader));
	if (thread->reader)
		thread->reader->excerpt = &events->excerpts[process - events->processes.items];
	return thread->reader;
}

static bool has_stream(const struct pts_stream *streams, size_t count, int64_t tid)
{
	for (size_t i = 0; i < count; i++)
		if (streams[i].tid == tid)
			return true;
	return false;
}

static int add_threads(struct pts_events *events, const struct pts_rank *rank,
		       struct process *process, struct pts_err *err)
{
	if (!rank->is_mpi)
		return 0;
	if (events->excerpts)
		return add_excerpt(events, rank, process) ? 0 : pts_fail_memory(err);

	const struct pts_stream *streams;
	size_t count = pts_log_streams_of(rank->node->log, PTS_KIND_EVENT, rank->processes.items[0],
					  &streams);

	for (size_t i = 0; i < count; i++)
		if (!add_thread(events, rank, process, streams[i].tid))
			return pts_fail_memory(err);
	PTS_TABLE_EACH(struct pts_listed_thread, listed, &rank->threads)
		if (listed->open_call.site && !has_stream(streams, count, listed->tid) &&
		    !add_thread(events, rank, process, listed->tid))
			return pts_fail_memory(err);
	return 0;
}

static int start_tournament(struct pts_events *events, struct pts_err *err)
{
	const size_t count = events->threads.count;

	events->places = calloc(2 * (count + 1), sizeof(*events->places));
	if (!events->places)
		return pts_fail_memory(err);
	if (events->for_matching || count == 1)
		events->burst = (int)pts_min(BURST, ALL_BURSTS / (count + 1));
	PTS_EACH(thread, &events->threads)
		thread->is_alone = thread->process->threads_left == 1;
	for (size_t i = 0; i < count; i++) {
		int rc = advance(events, &events->threads.items[i], err);

		if (rc < 0)
			return rc;
		events->places[count + i] = place_of(&events->threads.items[i], rc);
	}
	for (size_t at = count; at-- > 1;)
		events->places[at] = earlier(events->places[2 * at], events->places[2 * at + 1]);
	return 0;
}

static int open_events(const struct pts_model *model, const struct pts_excerpt *excerpts,
		       const struct pts_rank *rank, bool for_matching, struct pts_events **out,
		       struct pts_err *err)
{
	PTS_AUTO(events) struct pts_events *events = calloc(1, sizeof(*events));
	const struct pts_rank *ranks = rank ?: model->ranks.items;
	size_t count = rank ? 1 : model->ranks.count;
	int rc = 0;

	if (!events || (count && !PTS_EXTEND(&events->processes, count)))
		return pts_fail_memory(err);
	events->for_matching = for_matching;
	events->excerpts = excerpts ? &excerpts[ranks - model->ranks.items] : NULL;
	for (size_t i = 0; i < count && !rc; i++)
		rc = add_threads(events, &ranks[i], &events->processes.items[i], err);
	rc = rc ?: start_tournament(events, err);
	if (!rc)
		*out = PTS_MOVE(events);
	return rc;
}

int pts_events_open(const struct pts_model *model, const struct pts_rank *rank,
		    struct pts_events **out, struct pts_err *err)
{
	return open_events(model, NULL, rank, false, out, err);
}

int pts_events_open_for_matching(const struct pts_model *model, const struct pts_rank *rank,
				 struct pts_events **out, struct pts_err *err)
{
	return open_events(model, NULL, rank, true, out, err);
}

int pts_events_open_excerpts(const struct pts_model *model, const struct pts_excerpt *excerpts,
			     const struct pts_rank *rank, struct pts_events **out,
			     struct pts_err *err)
{
	return open_events(model, excerpts, rank, true, out, err);
}

void pts_events_free(struct pts_events *events)
{
	if (!events)
		return;
	PTS_EACH(thread, &events->threads) {
		pts_cursor_free(thread->cursor);
		free(thread->reader);
	}
	PTS_EACH(process, &events->processes)
		pts_table_clear(&process->comms);
	free(events->processes.items);
	free(events->threads.items);
	free(events->places);
	free(events);
}

/* Moves on from the present event, which is the thread's. */
static int step(struct pts_events *events, struct thread *thread, struct pts_err *err)
{
	bool may_go_on = thread->is_alone && thread->event.row->op != PTS_OP_GAP;
	int rc = advance(events, thread, err);

	if (rc < 0)
		return rc;
	if (rc && may_go_on &&
	    (events->burst_left-- > 0 || thread->event.start_ns == events->places[1].start_ns))
		return 0;
	replay(events, thread, rc);
	events->burst_left = events->burst;
	return 0;
}

/* False without memory. */
static bool count_collectives(struct process *process, struct pts_event *event)
{
	const struct pts_event_row *row = event->row;

	event->collective = 0;
	if (row->op == PTS_OP_GAP)
		pts_gaps_add(&process->gaps, event);
	if (row->op != PTS_OP_COLLECTIVE && row->op != PTS_OP_COLLECTIVES_BEFORE)
		return true;

	struct comm *comm = pts_table_obtain(&process->comms, &row->comm, sizeof(row->comm),
					     sizeof(*comm), NULL);

	if (!comm)
		return false;
	if (row->op == PTS_OP_COLLECTIVE && comm->gaps == process->gaps.count)
		event->collective = comm->collectives = pts_add(comm->collectives, 1);
	else if (row->op != PTS_OP_COLLECTIVE && row->bytes >= 0 &&
		 pts_gaps_are_over(&process->gaps, event->start_ns))
		*comm = (struct comm){ row->bytes, process->gaps.count };
	return true;
}

int pts_events_next(struct pts_events *events, const struct pts_event **event, struct pts_err *err)
{
	for (;;) {
		struct thread *thread = events->places[1].thread;
		int rc = events->started && thread ? step(events, thread, err) : 0;

		events->started = true;
		thread = events->places[1].thread;
		if (rc || !thread)
			return rc;
		*event = &thread->event;
		if (!thread->reader && !count_collectives(thread->process, &thread->event))
			return pts_fail_memory(err);
		if (events->for_matching || !pts_event_is_note(thread->event.row))
			return 1;
	}
}

int64_t pts_events_horizon(const struct pts_events *events)
{
	return events->places[1].start_ns;
}

int64_t pts_rank_event_rows(const struct pts_rank *rank, int64_t *busiest)
{
	const struct pts_stream *streams;
	const size_t count = rank->is_mpi ? pts_log_streams_of(rank->node->log, PTS_KIND_EVENT,
							       rank->processes.items[0], &streams)
					  : 0;
	int64_t all = 0, most = 0;

	for (size_t i = 0; i < count; i++) {
		const int64_t rows = pts_log_rows_in(rank->node->log, &streams[i]);

		if (busiest && rows > most)
			*busiest = streams[i].tid;
		most = pts_max(most, rows);
		all += rows;
	}
	return all;
}
