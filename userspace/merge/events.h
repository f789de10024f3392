/* The event cursor: the traced calls of one rank or of all, streamed from the logs in job time. */
#ifndef PTS_MERGE_EVENTS_H
#define PTS_MERGE_EVENTS_H

#include "merge/model.h"

/*
 * Rows lost to damage appear as PTS_OP_GAP too, with 0 bytes. Every gap spans the time in which
 * its thread's calls are missing, so it comes before what other threads did meanwhile.
 */
struct pts_event {
	const struct pts_rank *rank;
	int64_t tid;
	int64_t start_ns, end_ns;	 /* Since the job started. */
	const struct pts_event_row *row; /* Its time is still on the node's clock. */
	/*
	 * For PTS_OP_COLLECTIVE: its place among those on its communicator, from 1, which is the
	 * same in all members. 0 if a gap has left that unknown.
	 */
	int64_t collective;
	bool is_end;  /* For matching: the gap after a rank's last event, with no damage known. */
	bool is_loss; /* Of a gap: no row of the log tells of it. */
};

struct pts_events;
struct pts_excerpt;

/* rank is one of the model's, or NULL for all. The cursor holds one chunk for each thread. */
PTS_MUST_CHECK int pts_events_open(const struct pts_model *model, const struct pts_rank *rank,
				   struct pts_events **out, struct pts_err *err);
/*
 * The same, for matching. Adds the rows that are notes, and a gap after each rank's last event.
 * To spare the caches, a rank may run ahead of the others, but never past a gap.
 */
PTS_MUST_CHECK int pts_events_open_for_matching(const struct pts_model *model,
						const struct pts_rank *rank,
						struct pts_events **out, struct pts_err *err);
/* The same, from excerpts unless that is NULL. They are parallel to the model's ranks. */
PTS_MUST_CHECK int pts_events_open_excerpts(const struct pts_model *model,
					    const struct pts_excerpt *excerpts,
					    const struct pts_rank *rank, struct pts_events **out,
					    struct pts_err *err);
void pts_events_free(struct pts_events *events); /* Accepts NULL. */
PTS_DEFINE_DROP(events, struct pts_events, pts_events_free)

/*
 * Returns 1 and an event that is valid until the next call, 0 at the end, or -errno. Threads are
 * merged by start_ns, and each keeps the order of its log: a call from which MPI called back into
 * the program follows the calls made inside it. A rank's events come in the same order whether it
 * is read alone or with the others.
 */
PTS_MUST_CHECK int pts_events_next(struct pts_events *events, const struct pts_event **event,
				   struct pts_err *err);

/* The events that start before this time have all come, but for calls that enclose others. */
int64_t pts_events_horizon(const struct pts_events *events);

/* How many the log has of the rank. busiest, which may be NULL, gets the thread with the most. */
int64_t pts_rank_event_rows(const struct pts_rank *rank, int64_t *busiest);

/* Anchors and still-open posts: they tell of what a gap hides, and are not calls. */
static inline bool pts_event_is_note(const struct pts_event_row *row)
{
	return (row->op >= PTS_OP_SENT_BEFORE && row->op <= PTS_OP_COLLECTIVES_BEFORE) ||
	       row->flags & PTS_EVENT_STILL_OPEN;
}

/* A gap in which only other threads made calls takes none of this thread's time. */
static inline bool pts_gap_is_of_others(const struct pts_event_row *gap)
{
	return gap->flags & PTS_EVENT_BY_BUDGET && !gap->bytes;
}

/* Whether the row is the first of a call, or of a run of polls. */
static inline bool pts_event_starts_call(const struct pts_event_row *row)
{
	return row->op != PTS_OP_GAP && !(row->flags & PTS_EVENT_SAME_CALL) &&
	       !pts_event_is_note(row);
}

/* What the gaps so far mean for a rank's running totals. All zeros is the start of the run. */
struct pts_gaps {
	int64_t count;
	int64_t until_ns; /* Before it, some thread's calls are missing. */
};

void pts_gaps_add(struct pts_gaps *gaps, const struct pts_event *gap);

/* Whether an anchor at this time is followed by all that it must be, up to the next gap. */
static inline bool pts_gaps_are_over(const struct pts_gaps *gaps, int64_t ns)
{
	return !gaps->count || ns >= gaps->until_ns;
}

/* The rank in the recording that the row's peer names; -1 for none, any, or another world's. */
static inline int pts_event_peer(const struct pts_rank *rank, int64_t peer)
{
	return peer >= 0 && peer < rank->world_size ? rank->world_base + (int)peer : -1;
}

static inline bool pts_event_moves_bytes(const struct pts_event_row *row)
{
	return row->op == PTS_OP_SEND || row->op == PTS_OP_RECEIVE ||
	       row->op == PTS_OP_COLLECTIVE || row->op == PTS_OP_PUT || row->op == PTS_OP_GET ||
	       row->op == PTS_OP_WRITE || row->op == PTS_OP_READ;
}

/* The root of a gather counts what it gets, as do the others in a broadcast or scatter. */
static inline int64_t pts_event_bytes(const struct pts_event_row *row)
{
	if (row->op == PTS_OP_COLLECTIVE && row->peer != PTS_PEER_NONE)
		return pts_max(row->bytes, row->bytes_in);
	return pts_event_moves_bytes(row) ? row->bytes : 0;
}

#endif
