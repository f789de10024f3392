/*
 * What matching must know of a rank ahead of time. A receive's place among those from one source
 * with one tag depends on what every receive posted before it took, and a send's place on whether
 * earlier ones get cancelled. To wait for a request that stays open would hold up all behind it.
 */
#ifndef PTS_MERGE_MATCHING_SURVEY_H
#define PTS_MERGE_MATCHING_SURVEY_H

#include "merge/events.h"
#include "merge/matching.h"

enum pts_outcome {
	PTS_OUTCOME_OPEN,
	PTS_OUTCOME_RECEIVED,
	PTS_OUTCOME_NOTHING,
	PTS_OUTCOME_UNKNOWN, /* It may or may not have taken a message. */
};

struct pts_receive {
	enum pts_outcome outcome;
	int64_t comm;
	int64_t peer, tag; /* As posted; once received, those of the message. */
	int64_t bytes;
	int64_t post_ns;
	struct pts_message_end call;
};

struct pts_survey {
	/* How many of the rank's first sends and receives no lost event could have preceded. */
	int64_t sound_sends, sound_receives;
	struct pts_table late_receives;	  /* int64_t request to struct pts_receive, settled. */
	struct pts_table cancelled_sends; /* int64_t requests; after a loss, receives too. */
};

/* survey starts as zeros, and needs clearing after a failure too. */
PTS_MUST_CHECK int pts_survey_rank(const struct pts_model *model, const struct pts_rank *rank,
				   struct pts_survey *survey, struct pts_err *err);
void pts_survey_clear(struct pts_survey *survey);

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

static inline struct pts_message_end pts_message_end_of(const struct pts_event *event)
{
	return (struct pts_message_end){ event->start_ns, event->end_ns, event->tid,
					 event->row->site };
}

struct pts_receive pts_receive_start(const struct pts_event *event);
void pts_receive_settle(struct pts_receive *receive, const struct pts_event *event);

#endif
