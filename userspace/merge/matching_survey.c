#include "merge/matching_survey.h"

/* Keeps a program that always has many receives open from making them all late. */
#define LATE_PER_OPEN_RECEIVE 16

static const struct pts_soundness all_sound = { INT64_MAX, true };

struct open_receive {
	struct pts_receive receive;
	int64_t number;
};

struct surveyor {
	struct pts_survey *survey;
	struct pts_table receives; /* Request to struct open_receive. */
	struct pts_table sends;	   /* Request to its int64_t number; only if may_cancel. */
	int64_t gaps;
	int64_t send_count; /* Since the last gap. */
	int64_t receive_count;
	size_t most_open;
	bool may_cancel;
};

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
	int64_t number = surveyor->send_count++;

	if (!request || !surveyor->may_cancel)
		return true;

	int64_t *open = obtain(&surveyor->sends, request, sizeof(*open));

	if (open)
		*open = number;
	return open;
}

static bool start_receive(struct surveyor *surveyor, const struct pts_event *event)
{
	int64_t number = surveyor->receive_count++;

	if (!event->row->request || find(&surveyor->receives, event->row->request))
		return true;

	struct open_receive *open = obtain(&surveyor->receives, event->row->request, sizeof(*open));

	if (!open)
		return false;
	pts_receive_start(&open->receive, event);
	open->number = number;
	if (surveyor->most_open < pts_table_count(&surveyor->receives))
		surveyor->most_open = pts_table_count(&surveyor->receives);
	return true;
}

static bool close_receive(struct surveyor *surveyor, struct open_receive *open)
{
	const int64_t key[] = { surveyor->gaps, open->receive.request };
	size_t age = surveyor->receive_count - open->number;

	if (age > PTS_LATE_RECEIVE + LATE_PER_OPEN_RECEIVE * surveyor->most_open) {
		struct pts_receive *late = pts_table_obtain(&surveyor->survey->late_receives, key,
							    sizeof(key), sizeof(*late), NULL);

		if (!late)
			return false;
		*late = open->receive;
	}
	pts_table_remove(&surveyor->receives, open);
	return true;
}

static bool distrust(struct surveyor *surveyor, struct pts_soundness most)
{
	struct pts_soundness before = pts_survey_soundness(surveyor->survey, surveyor->gaps);
	struct pts_soundness *sound =
		obtain(&surveyor->survey->unsound, surveyor->gaps, sizeof(*sound));

	if (sound)
		*sound = (struct pts_soundness){ pts_min(before.sends, most.sends),
						 before.receives && most.receives };
	return sound;
}

static bool end_request(struct surveyor *surveyor, const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;
	struct open_receive *receive =
		pts_ends_receive(row) ? find(&surveyor->receives, row->request) : NULL;

	if (receive) {
		pts_receive_settle(&receive->receive, event);
		return close_receive(surveyor, receive);
	}
	/* Its posting is gone, though no gap says so or says when. */
	if (row->op == PTS_OP_RECEIVE)
		return distrust(surveyor, (struct pts_soundness){ 0, false });

	int64_t *send = find(&surveyor->sends, row->request);

	if (send)
		pts_table_remove(&surveyor->sends, send);
	if (row->op != PTS_OP_CANCELLED)
		return true;
	/* A send from before the gap is among the totals of its anchor. */
	if (!send && surveyor->gaps && !distrust(surveyor, (struct pts_soundness){ 0, true }))
		return false;
	return obtain(&surveyor->survey->cancelled_sends, row->request, 1);
}

static bool take_gap(struct surveyor *surveyor, const struct pts_event *gap)
{
	const int64_t *oldest_send = pts_table_first(&surveyor->sends);

	/* Its cancellation may be among the events that are missing. */
	if (oldest_send && !(gap->is_end && gap->rank->finalized) &&
	    !distrust(surveyor, (struct pts_soundness){ *oldest_send, true }))
		return false;
	pts_table_clear(&surveyor->sends);
	PTS_TABLE_EACH(struct open_receive, open, &surveyor->receives) {
		open->receive.outcome = PTS_OUTCOME_UNKNOWN;
		if (!close_receive(surveyor, open))
			return false;
	}
	surveyor->gaps++;
	surveyor->send_count = 0;
	return true;
}

static bool survey_event(struct surveyor *surveyor, const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;

	if (row->op == PTS_OP_GAP)
		return take_gap(surveyor, event);
	if (row->op == PTS_OP_SEND)
		return start_send(surveyor, row->request);
	if (pts_starts_receive(row))
		return start_receive(surveyor, event);
	if (row->op == PTS_OP_DONE || pts_ends_receive(row))
		return end_request(surveyor, event);
	return true;
}

bool pts_rank_cancels(const struct pts_rank *rank)
{
	PTS_TABLE_EACH(struct pts_site, site, &rank->sites)
		if (!strcmp(site->function, "MPI_Cancel"))
			return true;
	return false;
}

size_t pts_traced_threads(const struct pts_rank *rank)
{
	const struct pts_stream *streams;

	if (!rank->is_mpi)
		return 0;
	return pts_log_streams_of(rank->node->log, PTS_KIND_EVENT, rank->processes.items[0],
				  &streams);
}

bool pts_survey_is_needed(const struct pts_rank *rank)
{
	const int64_t *offsets;

	return pts_traced_threads(rank) > 1 || pts_rank_cancels(rank) || rank->node->lost_events ||
	       pts_log_damage(rank->node->log, &offsets);
}

static void pts_drop_surveyor(struct surveyor *surveyor)
{
	pts_table_clear(&surveyor->receives);
	pts_table_clear(&surveyor->sends);
}

int pts_survey_rank(const struct pts_model *model, const struct pts_excerpt *excerpts,
		    const struct pts_rank *rank, struct pts_survey *survey, struct pts_err *err)
{
	PTS_AUTO(surveyor)
	struct surveyor surveyor = { survey, .may_cancel = pts_rank_cancels(rank) };
	PTS_AUTO(events) struct pts_events *events = NULL;
	const struct pts_event *event;
	int rc = pts_events_open_excerpts(model, excerpts, rank, &events, err);

	if (rc)
		return rc;
	while ((rc = pts_events_next(events, &event, err)) > 0)
		if (!survey_event(&surveyor, event))
			return pts_fail_memory(err);
	return rc;
}

void pts_survey_clear(struct pts_survey *survey)
{
	pts_table_clear(&survey->late_receives);
	pts_table_clear(&survey->cancelled_sends);
	pts_table_clear(&survey->unsound);
}

const struct pts_receive *pts_survey_late(const struct pts_survey *survey, int64_t gaps,
					  int64_t request)
{
	const int64_t key[] = { gaps, request };

	return pts_table_find(&survey->late_receives, key, sizeof(key));
}

struct pts_soundness pts_survey_soundness(const struct pts_survey *survey, int64_t gaps)
{
	const struct pts_soundness *sound = find(&survey->unsound, gaps);

	return sound ? *sound : all_sound;
}
