#include "merge/matching_survey.h"

/*
 * A receive is late if more than this many were posted while it was open. Matching queues that
 * many at most; the factor keeps a program that always has many open from making them all late.
 */
#define LATE_BASE 1024
#define LATE_PER_OPEN_RECEIVE 16

struct open_receive {
	struct pts_receive receive;
	int64_t number;
};

struct surveyor {
	struct pts_survey *survey;
	struct pts_table receives; /* Request to struct open_receive. */
	struct pts_table sends;	   /* Request to its int64_t number; only if may_cancel. */
	size_t most_open;
	bool may_cancel, lost;
};

struct pts_receive pts_receive_start(const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;
	struct pts_receive receive = {
		.outcome = row->request ? PTS_OUTCOME_OPEN : PTS_OUTCOME_UNKNOWN,
		.comm = row->comm,
		.peer = row->peer,
		.tag = row->tag,
		.post_ns = event->start_ns,
	};

	if (pts_ends_receive(row))
		pts_receive_settle(&receive, event);
	return receive;
}

void pts_receive_settle(struct pts_receive *receive, const struct pts_event *event)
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
		receive->bytes = row->bytes;
		receive->call = pts_message_end_of(event);
	}
}

static void *obtain(struct pts_table *table, int64_t request, size_t size)
{
	return pts_table_obtain(table, &request, sizeof(request), size, NULL);
}

static void *find(const struct pts_table *table, int64_t request)
{
	return pts_table_find(table, &request, sizeof(request));
}

static bool start_send(struct surveyor *surveyor, int64_t request)
{
	int64_t number = surveyor->survey->sound_sends++;

	if (!request || !surveyor->may_cancel)
		return true;

	int64_t *open = obtain(&surveyor->sends, request, sizeof(*open));

	if (open)
		*open = number;
	return open;
}

static bool start_receive(struct surveyor *surveyor, const struct pts_event *event)
{
	int64_t number = surveyor->survey->sound_receives++;

	if (!event->row->request)
		return true;

	struct open_receive *open = obtain(&surveyor->receives, event->row->request, sizeof(*open));

	if (!open)
		return false;
	*open = (struct open_receive){ pts_receive_start(event), number };
	if (surveyor->most_open < pts_table_count(&surveyor->receives))
		surveyor->most_open = pts_table_count(&surveyor->receives);
	return true;
}

static bool keep_late(struct pts_survey *survey, const struct open_receive *open)
{
	const int64_t *request = pts_table_key(open);
	struct pts_receive *late = obtain(&survey->late_receives, *request, sizeof(*late));

	if (late)
		*late = open->receive;
	return late;
}

static bool end_receive(struct surveyor *surveyor, struct open_receive *open,
			const struct pts_event *event)
{
	size_t age = surveyor->survey->sound_receives - open->number;

	pts_receive_settle(&open->receive, event);
	if (age > LATE_BASE + LATE_PER_OPEN_RECEIVE * surveyor->most_open &&
	    !keep_late(surveyor->survey, open))
		return false;
	pts_table_remove(&surveyor->receives, open);
	return true;
}

static bool end_request(struct surveyor *surveyor, const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;
	struct pts_survey *survey = surveyor->survey;
	struct open_receive *receive =
		pts_ends_receive(row) ? find(&surveyor->receives, row->request) : NULL;

	if (receive)
		return end_receive(surveyor, receive, event);
	if (row->op == PTS_OP_RECEIVE && !surveyor->lost) {
		/* Its posting is gone, though no gap says so or says when. */
		surveyor->lost = true;
		survey->sound_sends = survey->sound_receives = 0;
	}

	int64_t *send = find(&surveyor->sends, row->request);

	if (send)
		pts_table_remove(&surveyor->sends, send);
	if (row->op == PTS_OP_CANCELLED)
		return obtain(&survey->cancelled_sends, row->request, 1);
	return true;
}

static bool survey_event(struct surveyor *surveyor, const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;

	if (row->op == PTS_OP_GAP)
		surveyor->lost = true;
	else if (row->op == PTS_OP_SEND)
		return surveyor->lost || start_send(surveyor, row->request);
	else if (pts_starts_receive(row))
		return surveyor->lost || start_receive(surveyor, event);
	else if (row->op == PTS_OP_DONE || pts_ends_receive(row))
		return end_request(surveyor, event);
	return true;
}

static bool settle_the_rest(struct surveyor *surveyor, const struct pts_rank *rank)
{
	struct pts_survey *survey = surveyor->survey;
	const int64_t *oldest_send = pts_table_first(&surveyor->sends);

	/* Its cancellation may be among the events that are missing. */
	if (oldest_send && (surveyor->lost || !rank->finalized) &&
	    *oldest_send < survey->sound_sends)
		survey->sound_sends = *oldest_send;
	PTS_TABLE_EACH(struct open_receive, open, &surveyor->receives) {
		open->receive.outcome = PTS_OUTCOME_UNKNOWN;
		if (!keep_late(survey, open))
			return false;
	}
	return true;
}

static bool calls_cancel(const struct pts_rank *rank)
{
	PTS_TABLE_EACH(struct pts_site, site, &rank->sites)
		if (!strcmp(site->function, "MPI_Cancel"))
			return true;
	return false;
}

static void pts_drop_surveyor(struct surveyor *surveyor)
{
	pts_table_clear(&surveyor->receives);
	pts_table_clear(&surveyor->sends);
}

int pts_survey_rank(const struct pts_model *model, const struct pts_rank *rank,
		    struct pts_survey *survey, struct pts_err *err)
{
	PTS_AUTO(surveyor) struct surveyor surveyor = { survey, .may_cancel = calls_cancel(rank) };
	PTS_AUTO(events) struct pts_events *events = NULL;
	const struct pts_event *event;
	int rc = pts_events_open(model, rank, &events, err);

	if (rc)
		return rc;
	while ((rc = pts_events_next(events, &event, err)) > 0)
		if (!survey_event(&surveyor, event))
			return pts_fail_memory(err);
	if (!rc && !settle_the_rest(&surveyor, rank))
		return pts_fail_memory(err);
	return rc;
}

void pts_survey_clear(struct pts_survey *survey)
{
	pts_table_clear(&survey->late_receives);
	pts_table_clear(&survey->cancelled_sends);
}
