/*
 * What matching must know of a rank ahead of time. A receive's place among those from one source
 * with one tag depends on what every receive posted before it took, and a send's place on whether
 * earlier ones get cancelled. To wait for a request that stays open would hold up all behind it.
 */
#ifndef PTS_MERGE_MATCHING_SURVEY_H
#define PTS_MERGE_MATCHING_SURVEY_H

#include "merge/events.h"
#include "merge/matching_link.h"

enum pts_outcome {
	PTS_OUTCOME_OPEN,
	PTS_OUTCOME_RECEIVED,
	PTS_OUTCOME_NOTHING,
	PTS_OUTCOME_UNKNOWN, /* It may or may not have taken a message. */
};

struct pts_receive {
	enum pts_outcome outcome;
	int64_t request, comm;
	int64_t peer, tag;    /* As posted; once received, those of the message. */
	struct pts_half half; /* Its channel and number are left to matching. */
};

/* What can be trusted of the events between two gaps. */
struct pts_soundness {
	int64_t sends; /* This many of the first, which no unseen cancellation can precede. */
	bool receives;
};

/* Gaps are counted as pts_events_open_for_matching() gives them. */
struct pts_survey {
	struct pts_table late_receives;	  /* By gaps and request: struct pts_receive, settled. */
	struct pts_table cancelled_sends; /* int64_t requests; after a loss, receives too. */
	struct pts_table unsound;	  /* By int64_t gaps: struct pts_soundness. */
};

/* A receive is late if more than this many were posted while it was open, or yet more. */
#define PTS_LATE_RECEIVE 1024

bool pts_rank_cancels(const struct pts_rank *rank); /* It calls MPI_Cancel. */
/* If not, a survey can find nothing but late receives. */
bool pts_survey_is_needed(const struct pts_rank *rank);
/* survey starts as zeros, and needs clearing after a failure too. */
PTS_MUST_CHECK int pts_survey_rank(const struct pts_model *model,
				   const struct pts_excerpt *excerpts, const struct pts_rank *rank,
				   struct pts_survey *survey, struct pts_err *err);
void pts_survey_clear(struct pts_survey *survey);

/* NULL unless the receive is late, after that many gaps. */
const struct pts_receive *pts_survey_late(const struct pts_survey *survey, int64_t gaps,
					  int64_t request);
struct pts_soundness pts_survey_soundness(const struct pts_survey *survey, int64_t gaps);

static inline bool pts_survey_is_cancelled(const struct pts_survey *survey, int64_t request)
{
	return survey->cancelled_sends.head &&
	       pts_table_find(&survey->cancelled_sends, &request, sizeof(request));
}

/* The number of its threads that have events. */
size_t pts_traced_threads(const struct pts_rank *rank);

static inline bool pts_ends_receive(const struct pts_event_row *row)
{
	return row->op == PTS_OP_RECEIVE || row->op == PTS_OP_CANCELLED ||
	       row->op == PTS_OP_ABANDONED;
}

/* A blocking receive, which has no request, starts and ends in one row. */
static inline bool pts_starts_receive(const struct pts_event_row *row)
{
	return row->op == PTS_OP_POST || (!row->request && pts_ends_receive(row));
}

static inline void pts_receive_settle(struct pts_receive *receive, const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;

	if (row->op == PTS_OP_ABANDONED || row->flags & PTS_EVENT_UNFINISHED) {
		receive->outcome = PTS_OUTCOME_UNKNOWN;
	} else if (row->op == PTS_OP_CANCELLED) {
		receive->outcome = PTS_OUTCOME_NOTHING;
	} else {
		receive->outcome = PTS_OUTCOME_RECEIVED;
		receive->peer = row->peer;
		receive->tag = row->tag;
		pts_half_set_call(&receive->half, event);
	}
}

/* Field by field: to clear all of it first would slow matching down. */
static inline void pts_receive_start(struct pts_receive *receive, const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;

	receive->outcome = row->request ? PTS_OUTCOME_OPEN : PTS_OUTCOME_UNKNOWN;
	receive->request = row->request;
	receive->comm = row->comm;
	receive->peer = row->peer;
	receive->tag = row->tag;
	receive->half.post_ns = event->start_ns;
	receive->half.number = 0;
	receive->half.is_unplaced = receive->half.is_gone = false;
	if (pts_ends_receive(row))
		pts_receive_settle(receive, event);
}

#endif
