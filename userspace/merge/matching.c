#include "merge/matching.h"

#include "merge/matching_side.h"
#include "merge/visit.h"

struct pts_matching {
	const struct pts_model *model;
	const struct pts_excerpt *excerpts;
	struct pts_events *events;    /* NULL if it is fed. */
	PTS_ARRAY(struct side) sides; /* Parallel to the model's ranks. */
	struct side *side;	      /* Of the latest event. */
	struct pts_links links;
};

static struct side *side_of(const struct pts_matching *matching, const struct pts_rank *rank)
{
	return &matching->sides.items[rank - matching->model->ranks.items];
}

static void start_link(struct pts_matching *matching, struct pts_link *link, int src, int dst)
{
	static const int64_t never_traced = -1;
	const struct pts_model *model = matching->model;
	const struct pts_rank *from = pts_model_rank(model, src), *to = pts_model_rank(model, dst);

	*link = (struct pts_link){ &matching->links, src, dst, .is_aligned = true };
	link->sent.current_epoch = from ? &side_of(matching, from)->send_epoch : &never_traced;
	link->received.current_epoch = to ? &side_of(matching, to)->receive_epoch : &never_traced;
	if (from && to) {
		link->has_threads = pts_traced_threads(from) > 1 || pts_traced_threads(to) > 1;
		link->has_aligned_clocks =
			model->clocks_aligned && from->node->clock != to->node->clock;
	}
}

/* NULL without memory. */
static inline struct pts_link *link_of(struct pts_matching *matching, struct side *side, int peer,
				       bool is_send)
{
	struct recent_link *recent =
		&side->recent_links[is_send][peer * 0x9e3779b9U >> (32 - RECENT_PEER_BITS)];

	for (int probes = 0; recent->link; recent++) {
		if (recent->peer == peer)
			return recent->link;
		if (probes++ == MORE_PROBES)
			break;
	}

	const int ends[] = { is_send ? side->rank->rank : peer, is_send ? peer : side->rank->rank };
	bool is_new;
	struct pts_link *link =
		pts_table_obtain(&matching->links.all, ends, sizeof(ends), sizeof(*link), &is_new);

	if (link && is_new)
		start_link(matching, link, ends[0], ends[1]);
	*recent = (struct recent_link){ peer, link };
	return link;
}

/* False if the log lacks the communicator. */
static inline bool find_channel(struct side *side, int64_t id, int64_t tag,
				struct pts_channel *channel)
{
	struct comm *recent = &side->recent_comms[(uint64_t)id % RECENT_COMMS];

	*channel = (struct pts_channel){ .tag = tag };
	if (!id || recent->id != id) {
		const struct comm *comm = pts_table_find(&side->comms, &id, sizeof(id));

		if (!comm)
			return false;
		*recent = *comm;
	}
	channel->comm_key = recent->key;
	return true;
}

static bool take_anchor(struct pts_matching *matching, struct side *side,
			const struct pts_event *event)
{
	bool is_send = event->row->op == PTS_OP_SENT_BEFORE;
	int peer = pts_event_peer(side->rank, event->row->peer);

	if (peer < 0 || !pts_gaps_are_over(&side->gaps, event->start_ns) ||
	    !(is_send ? side->sound.sends : side->sound.receives))
		return true;

	struct pts_link *link = link_of(matching, side, peer, is_send);

	return link && pts_link_anchor(link, is_send ? &link->sent : &link->received, event->row);
}

static bool take_send(struct pts_matching *matching, struct side *side,
		      const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;
	struct pts_channel channel;
	int peer = pts_event_peer(side->rank, row->peer);

	if (side->sound.sends)
		side->sound.sends--;
	else
		side->send_epoch++;
	if (peer < 0 || pts_survey_is_cancelled(&side->survey, row->request))
		return true;

	struct pts_link *link = link_of(matching, side, peer, true);
	bool is_known = find_channel(side, row->comm, row->tag, &channel);

	return link && pts_link_send(link, is_known ? &channel : NULL, event);
}

static bool in_doubt(const struct side *side, const struct pts_receive *receive)
{
	for (int wild = 0; side->doubts.head && wild < 4; wild++) {
		const struct doubt doubt = { receive->comm, wild & 1 ? PTS_PEER_ANY : receive->peer,
					     wild & 2 ? PTS_TAG_ANY : receive->tag };

		if (pts_table_find(&side->doubts, &doubt, sizeof(doubt)))
			return true;
	}
	return false;
}

/* Called in posting order, so a doubt spares the receives that came before its cause. */
static inline bool release(struct side *side, struct posted *posted)
{
	struct pts_receive *receive = &posted->receive;

	if (receive->outcome == PTS_OUTCOME_OPEN || receive->outcome == PTS_OUTCOME_UNKNOWN) {
		const struct doubt doubt = { receive->comm, receive->peer, receive->tag };

		return pts_table_obtain(&side->doubts, &doubt, sizeof(doubt), 1, NULL);
	}
	if (in_doubt(side, receive))
		receive->half.is_unplaced = true;
	return !receive->half.number || pts_link_place(posted->link, &receive->half);
}

static bool release_late(struct pts_matching *matching, struct side *side, struct posted *posted,
			 const struct pts_receive *late)
{
	struct pts_half half = late->half;
	int peer = pts_event_peer(side->rank, late->peer);
	struct pts_link **promised = pts_table_obtain(&side->promised, &late->request,
						      sizeof(late->request), sizeof(void *), NULL);

	if (!promised)
		return false;
	if (late->outcome == PTS_OUTCOME_UNKNOWN)
		return release(side, posted);
	if (late->outcome == PTS_OUTCOME_NOTHING || peer < 0 ||
	    !find_channel(side, late->comm, late->tag, &half.channel))
		return true;
	half.is_unplaced = posted->receive.half.is_unplaced || in_doubt(side, late);
	half.token = posted->receive.half.token;
	*promised = link_of(matching, side, peer, false);
	return *promised && pts_link_promise(*promised, &half);
}

static inline bool release_settled(struct pts_matching *matching, struct side *side)
{
	for (struct posted *first; (first = pts_queue_peek(&side->posted, sizeof(*first)));) {
		const struct pts_receive *late = NULL;

		if (first->receive.outcome == PTS_OUTCOME_OPEN) {
			if (side->survey.late_receives.head)
				late = pts_survey_late(&side->survey, side->gaps.count,
						       first->receive.request);
			if (!late)
				return true;
		}
		side->posted.first++;
		if (!(late ? release_late(matching, side, first, late) : release(side, first)))
			return false;
	}
	return true;
}

/* No event will tell what the open receives take. */
static bool end_receive_epoch(struct side *side)
{
	for (struct posted *first; (first = pts_queue_pop(&side->posted, sizeof(*first)));)
		if (!release(side, first))
			return false;
	pts_table_clear(&side->doubts);
	pts_table_clear(&side->promised);
	side->receive_epoch++;
	side->sound.receives = false;
	return true;
}

static void start_epochs(struct side *side)
{
	side->sound = pts_survey_soundness(&side->survey, side->gaps.count);
	side->receive_epoch += !side->sound.receives;
}

static bool take_gap(struct side *side, const struct pts_event *event)
{
	if (!end_receive_epoch(side))
		return false;
	side->send_epoch++;
	pts_gaps_add(&side->gaps, event);
	start_epochs(side);
	return true;
}

static inline bool count_receive(struct pts_matching *matching, struct side *side,
				 struct posted *posted)
{
	struct pts_receive *receive = &posted->receive;
	struct pts_half *half = &receive->half;
	int peer = pts_event_peer(side->rank, receive->peer);

	if (receive->outcome != PTS_OUTCOME_RECEIVED || peer < 0)
		return true;

	bool is_known = find_channel(side, receive->comm, receive->tag, &half->channel);

	posted->link = link_of(matching, side, peer, false);
	return posted->link &&
	       pts_link_complete(posted->link, is_known ? &half->channel : NULL, &half->number);
}

static struct posted *posted_at(const struct side *side, size_t number)
{
	return pts_queue_at(&side->posted, number, sizeof(struct posted));
}

static bool is_open_as(const struct posted *posted, int64_t request)
{
	return posted->receive.request == request && posted->receive.outcome == PTS_OUTCOME_OPEN;
}

/* Requests rise in posting order, but for those from before a gap and those of threads. */
static struct posted *find_open(const struct side *side, int64_t request)
{
	size_t low = side->posted.first, high = side->posted.end;

	while (low < high && posted_at(side, low)->order < request) {
		size_t middle = (low + high) / 2;

		if (posted_at(side, middle)->order < request)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < side->posted.end; low++)
		if (is_open_as(posted_at(side, low), request))
			return posted_at(side, low);
	return NULL;
}

static bool post_receive(struct pts_matching *matching, struct side *side,
			 const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;
	bool is_old = row->flags & PTS_EVENT_STILL_OPEN;

	/* Each thread that ends a gap may list the same receives. */
	if (is_old && row->request <= side->highest_request && pts_traced_threads(side->rank) > 1 &&
	    find_open(side, row->request))
		return true;

	struct posted *posted = pts_queue_push(&side->posted, sizeof(*posted));

	if (!posted)
		return false;
	side->highest_request = pts_max(side->highest_request, row->request);
	posted->order = side->highest_request;
	pts_receive_start(&posted->receive, event);
	posted->receive.half.token = matching->links.token;
	posted->receive.half.is_unplaced =
		is_old || !pts_gaps_are_over(&side->gaps, event->start_ns);
	return count_receive(matching, side, posted);
}

static bool settle_late(struct side *side, const struct pts_event_row *row)
{
	struct pts_link **promised =
		pts_table_find(&side->promised, &row->request, sizeof(row->request));
	struct pts_channel channel;

	/* If its posting is gone, though no gap says so, any other may be too. */
	if (!promised)
		return row->op == PTS_OP_CANCELLED || end_receive_epoch(side);

	struct pts_link *link = *promised;
	bool is_known = find_channel(side, row->comm, row->tag, &channel);

	pts_table_remove(&side->promised, promised);
	return !link || pts_link_fulfil(link, is_known ? &channel : NULL);
}

static bool settle_receive(struct pts_matching *matching, struct side *side,
			   const struct pts_event *event)
{
	struct posted *posted = find_open(side, event->row->request);

	if (!posted)
		return settle_late(side, event->row);
	pts_receive_settle(&posted->receive, event);
	return count_receive(matching, side, posted);
}

static bool take_event(struct pts_matching *matching, struct side *side,
		       const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;

	if (row->op == PTS_OP_SEND)
		return take_send(matching, side, event);
	if (row->op == PTS_OP_GAP)
		return take_gap(side, event);
	if (row->op == PTS_OP_SENT_BEFORE || row->op == PTS_OP_RECEIVED_BEFORE)
		return take_anchor(matching, side, event);
	if (!side->sound.receives)
		return true;
	if (pts_starts_receive(row))
		return post_receive(matching, side, event) && release_settled(matching, side);
	if (pts_ends_receive(row))
		return settle_receive(matching, side, event) && release_settled(matching, side);
	return true;
}

static int survey(const struct pts_matching *matching, struct side *side, struct pts_err *err)
{
	side->is_surveyed = true;
	return pts_survey_rank(matching->model, matching->excerpts, side->rank, &side->survey, err);
}

int pts_matching_take(struct pts_matching *matching, const struct pts_event *event, int64_t token,
		      struct pts_err *err)
{
	if (event->rank != matching->side->rank)
		matching->side = side_of(matching, event->rank);

	struct side *side = matching->side;

	matching->links.token = token;
	if (!take_event(matching, side, event))
		return pts_fail_memory(err);
	if (pts_queue_count(&side->posted) > PTS_LATE_RECEIVE && !side->is_surveyed)
		return survey(matching, side, err);
	return 0;
}

const struct pts_message *pts_matching_ready(struct pts_matching *matching)
{
	return pts_queue_pop(&matching->links.ready, sizeof(struct pts_message));
}

/* One step towards the next message. 0 at the end. */
static int step(struct pts_matching *matching, struct pts_err *err)
{
	const struct pts_event *event;
	int rc = matching->events ? pts_events_next(matching->events, &event, err) : 0;

	if (rc > 0)
		return pts_matching_take(matching, event, 0, err) ?: 1;

	struct pts_link *link = pts_table_first(&matching->links.all);

	if (rc || !link)
		return rc;
	if (!pts_link_finish(link))
		return pts_fail_memory(err);
	pts_link_clear(link);
	pts_table_remove(&matching->links.all, link);
	return 1;
}

int pts_matching_next(struct pts_matching *matching, const struct pts_message **message,
		      struct pts_err *err)
{
	while (pts_queue_empty(&matching->links.ready)) {
		int rc = step(matching, err);

		if (rc <= 0)
			return rc;
	}
	*message = pts_matching_ready(matching);
	return 1;
}

static int on_comm(void *context, const void *data, struct pts_err *err)
{
	const struct pts_comm_row *row = data;
	struct comm *comm =
		pts_table_obtain(context, &row->id, sizeof(row->id), sizeof(*comm), NULL);

	if (!comm)
		return pts_fail_memory(err);
	*comm = (struct comm){ row->id, row->key };
	return 0;
}

static int prepare_side(const struct pts_matching *matching, struct side *side, struct pts_err *err)
{
	const struct pts_rank *rank = side->rank;

	if (!pts_traced_threads(rank)) {
		side->send_epoch = side->receive_epoch = 1;
		return 0;
	}
	struct pts_stream comms = pts_stream_of(PTS_KIND_COMM, rank->processes.items[0]);
	int rc = pts_visit(rank->node->log, comms, on_comm, &side->comms, err);

	if (!rc && pts_survey_is_needed(rank))
		rc = survey(matching, side, err);
	start_epochs(side);
	return rc;
}

int pts_matching_open_fed(const struct pts_model *model, const struct pts_excerpt *excerpts,
			  struct pts_matching **out, struct pts_err *err)
{
	PTS_AUTO(matching) struct pts_matching *matching = calloc(1, sizeof(*matching));
	int rc = 0;

	if (!matching)
		return pts_fail_memory(err);
	matching->model = model;
	matching->excerpts = excerpts;
	PTS_EACH(rank, &model->ranks) {
		struct side *side = PTS_PUSH(&matching->sides);

		if (!side)
			return pts_fail_memory(err);
		side->rank = rank;
		rc = prepare_side(matching, side, err);
		if (rc)
			return rc;
	}
	matching->side = matching->sides.items;
	*out = PTS_MOVE(matching);
	return 0;
}

int pts_matching_open(const struct pts_model *model, struct pts_matching **out, struct pts_err *err)
{
	PTS_AUTO(matching) struct pts_matching *matching = NULL;
	int rc = pts_matching_open_fed(model, NULL, &matching, err);

	rc = rc ?: pts_events_open_for_matching(model, NULL, &matching->events, err);
	if (!rc)
		*out = PTS_MOVE(matching);
	return rc;
}

void pts_matching_free(struct pts_matching *matching)
{
	if (!matching)
		return;
	PTS_EACH(side, &matching->sides) {
		pts_survey_clear(&side->survey);
		pts_table_clear(&side->comms);
		pts_table_clear(&side->doubts);
		pts_table_clear(&side->promised);
		free(side->posted.items);
	}
	PTS_TABLE_EACH(struct pts_link, link, &matching->links.all)
		pts_link_clear(link);
	pts_table_clear(&matching->links.all);
	pts_events_free(matching->events);
	free(matching->sides.items);
	free(matching->links.ready.items);
	free(matching);
}
