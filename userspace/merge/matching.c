#include "merge/matching.h"

#include "base/queue.h"
#include "merge/matching_survey.h"
#include "merge/visit.h"

/* Empty channels are kept for reuse up to about this many, so that fresh tags cannot pile up. */
#define IDLE_CHANNELS 1024
#define IDLE_CHANNELS_PER_RANK 32

/* The messages that share an envelope never overtake each other. */
struct envelope {
	int64_t comm_key, tag;
	int32_t src, dst;
};

/* The halves of messages that wait for their other half: all sends, or all receives. */
struct channel {
	struct pts_queue waiting; /* Of struct pts_message. */
	bool holds_sends;
};

struct side {
	const struct pts_rank *rank;
	struct pts_survey survey;   /* Its counts go down as sends and receives pass. */
	struct pts_table comm_keys; /* int64_t id to int64_t key. */
	struct pts_queue posted; /* Of struct pts_receive, in posting order; the first is open. */
	struct pts_table open;	 /* int64_t request to its size_t number in posted. */
};

struct pts_matching {
	const struct pts_model *model;
	struct pts_events *events;
	PTS_ARRAY(struct side) sides; /* Parallel to the model's ranks. */
	struct pts_table channels;    /* By envelope. */
	size_t sweep_at;
	/* Envelopes, with wildcards, of receives that may have taken a message unseen. */
	struct pts_table doubts;
	struct pts_queue ready; /* Of struct pts_message. */
};

static struct side *side_of(const struct pts_matching *matching, const struct pts_rank *rank)
{
	return rank ? &matching->sides.items[rank - matching->model->ranks.items] : NULL;
}

static bool may_send(const struct pts_matching *matching, int rank)
{
	const struct side *side = side_of(matching, pts_model_rank(matching->model, rank));

	return side && side->survey.sound_sends;
}

static bool may_receive(const struct pts_matching *matching, int rank)
{
	const struct side *side = side_of(matching, pts_model_rank(matching->model, rank));

	return side && (side->survey.sound_receives || !pts_queue_empty(&side->posted));
}

static bool in_doubt(const struct pts_matching *matching, struct envelope envelope)
{
	if (!pts_table_count(&matching->doubts))
		return false;
	for (int wild = 0; wild < 4; wild++) {
		struct envelope pattern = envelope;

		pattern.src = wild & 1 ? PTS_PEER_ANY : envelope.src;
		pattern.tag = wild & 2 ? PTS_TAG_ANY : envelope.tag;
		if (pts_table_find(&matching->doubts, &pattern, sizeof(pattern)))
			return true;
	}
	return false;
}

static bool push_message(struct pts_queue *queue, const struct pts_message *message)
{
	struct pts_message *slot = pts_queue_push(queue, sizeof(*slot));

	if (slot)
		*slot = *message;
	return slot;
}

/* What aligning the clocks has left of disorder. On one clock there is none to hide. */
static void move_receive(const struct pts_model *model, struct pts_message *message)
{
	if (message->receive.end_ns < message->send.start_ns && model->clocks_aligned &&
	    pts_model_rank(model, message->src)->node->clock !=
		    pts_model_rank(model, message->dst)->node->clock)
		message->receive.end_ns = message->send.start_ns;
}

static bool has_threads(const struct pts_matching *matching, int number)
{
	const struct pts_rank *rank = pts_model_rank(matching->model, number);
	const struct pts_stream *streams;

	return rank && pts_log_streams_of(rank->node->log, PTS_KIND_EVENT, rank->processes.items[0],
					  &streams) > 1;
}

/*
 * Threads may race for one envelope, in an order that their clocks do not show; sizes that differ
 * give that away. Without threads the order is sure, and they mean a truncated receive.
 */
static bool join(struct pts_matching *matching, const struct pts_message *send,
		 const struct pts_message *receive)
{
	struct pts_message message = *send;

	if (send->bytes == receive->bytes ||
	    !(has_threads(matching, send->src) || has_threads(matching, send->dst))) {
		message.matched = true;
		message.post_ns = receive->post_ns;
		message.receive = receive->receive;
		move_receive(matching->model, &message);
	}
	return push_message(&matching->ready, &message);
}

static void drop_channel(struct pts_matching *matching, struct channel *channel)
{
	free(channel->waiting.items);
	pts_table_remove(&matching->channels, channel);
}

static struct channel *channel_of(struct pts_matching *matching, const struct envelope *envelope)
{
	if (pts_table_count(&matching->channels) >= matching->sweep_at) {
		PTS_TABLE_EACH(struct channel, channel, &matching->channels)
			if (pts_queue_empty(&channel->waiting))
				drop_channel(matching, channel);
		matching->sweep_at = 2 * pts_table_count(&matching->channels) + IDLE_CHANNELS +
				     IDLE_CHANNELS_PER_RANK * matching->sides.count;
	}
	return pts_table_obtain(&matching->channels, envelope, sizeof(*envelope),
				sizeof(struct channel), NULL);
}

static bool offer_send(struct pts_matching *matching, const struct envelope *envelope,
		       const struct pts_message *send)
{
	struct channel *channel = channel_of(matching, envelope);

	if (!channel)
		return false;
	if (!channel->holds_sends && !pts_queue_empty(&channel->waiting))
		return join(matching, send, pts_queue_pop(&channel->waiting, sizeof(*send)));
	if (!may_receive(matching, send->dst) || in_doubt(matching, *envelope))
		return push_message(&matching->ready, send);
	channel->holds_sends = true;
	return push_message(&channel->waiting, send);
}

static bool offer_receive(struct pts_matching *matching, const struct envelope *envelope,
			  const struct pts_receive *receive)
{
	const struct pts_message half = { .bytes = receive->bytes,
					  .post_ns = receive->post_ns,
					  .receive = receive->call };
	struct channel *channel = channel_of(matching, envelope);

	if (!channel)
		return false;
	if (channel->holds_sends && !pts_queue_empty(&channel->waiting))
		return join(matching, pts_queue_pop(&channel->waiting, sizeof(half)), &half);
	if (!may_send(matching, envelope->src))
		return true;
	channel->holds_sends = false;
	return push_message(&channel->waiting, &half);
}

static const int64_t *comm_key(const struct side *side, int64_t id)
{
	return pts_table_find(&side->comm_keys, &id, sizeof(id));
}

static bool take_send(struct pts_matching *matching, struct side *side,
		      const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;
	const int64_t *key = comm_key(side, row->comm);
	const struct pts_message send = {
		.src = side->rank->rank,
		.dst = pts_event_peer(side->rank, row->peer),
		.tag = row->tag,
		.bytes = row->bytes,
		.send = pts_message_end_of(event),
	};
	bool sound = side->survey.sound_sends;

	side->survey.sound_sends -= sound;
	if (send.dst < 0 ||
	    pts_table_find(&side->survey.cancelled_sends, &row->request, sizeof(row->request)))
		return true;
	if (!sound || !key)
		return push_message(&matching->ready, &send);
	return offer_send(matching, &(struct envelope){ *key, send.tag, send.src, send.dst },
			  &send);
}

/* Called in posting order, so a doubt spares the receives that came before its cause. */
static bool release_receive(struct pts_matching *matching, const struct side *side,
			    const struct pts_receive *receive)
{
	const int64_t *key = comm_key(side, receive->comm);

	if (!key || receive->outcome == PTS_OUTCOME_NOTHING)
		return true;

	struct envelope envelope = { *key, receive->tag, pts_event_peer(side->rank, receive->peer),
				     side->rank->rank };

	if (receive->outcome == PTS_OUTCOME_RECEIVED)
		return envelope.src < 0 || in_doubt(matching, envelope) ||
		       offer_receive(matching, &envelope, receive);
	if (receive->peer == PTS_PEER_ANY)
		envelope.src = PTS_PEER_ANY;
	return pts_table_obtain(&matching->doubts, &envelope, sizeof(envelope), 1, NULL);
}

static bool release_settled(struct pts_matching *matching, struct side *side)
{
	const struct pts_receive *first;

	while ((first = pts_queue_peek(&side->posted, sizeof(*first))) &&
	       first->outcome != PTS_OUTCOME_OPEN)
		if (!release_receive(matching, side, pts_queue_pop(&side->posted, sizeof(*first))))
			return false;
	return true;
}

static bool post_receive(struct side *side, const struct pts_event *event)
{
	const int64_t *request = &event->row->request;
	const struct pts_receive *late =
		pts_table_find(&side->survey.late_receives, request, sizeof(*request));
	struct pts_receive *receive = pts_queue_push(&side->posted, sizeof(*receive));

	if (!receive)
		return false;
	side->survey.sound_receives--;
	*receive = late ? *late : pts_receive_start(event);
	if (receive->outcome != PTS_OUTCOME_OPEN)
		return true;

	size_t *number =
		pts_table_obtain(&side->open, request, sizeof(*request), sizeof(*number), NULL);

	if (number)
		*number = side->posted.end - 1;
	return number;
}

static void settle_receive(struct side *side, const struct pts_event *event)
{
	size_t *number = pts_table_find(&side->open, &event->row->request, sizeof(int64_t));

	if (!number)
		return;
	pts_receive_settle(pts_queue_at(&side->posted, *number, sizeof(struct pts_receive)), event);
	pts_table_remove(&side->open, number);
}

static bool take_event(struct pts_matching *matching, const struct pts_event *event)
{
	struct side *side = side_of(matching, event->rank);

	if (event->row->op == PTS_OP_SEND)
		return take_send(matching, side, event);
	if (pts_starts_receive(event->row)) {
		if (side->survey.sound_receives && !post_receive(side, event))
			return false;
	} else if (pts_ends_receive(event->row)) {
		settle_receive(side, event);
	}
	return release_settled(matching, side);
}

/* After the last event, the sends that still wait were never received. */
static const struct pts_message *next_leftover(struct pts_matching *matching)
{
	for (struct channel *channel; (channel = pts_table_first(&matching->channels));) {
		if (channel->holds_sends && !pts_queue_empty(&channel->waiting))
			return pts_queue_pop(&channel->waiting, sizeof(struct pts_message));
		drop_channel(matching, channel);
	}
	return NULL;
}

int pts_matching_next(struct pts_matching *matching, const struct pts_message **message,
		      struct pts_err *err)
{
	while (pts_queue_empty(&matching->ready)) {
		const struct pts_event *event;
		int rc = pts_events_next(matching->events, &event, err);

		if (rc < 0)
			return rc;
		if (!rc)
			return (*message = next_leftover(matching)) != NULL;
		if (!take_event(matching, event))
			return pts_fail_memory(err);
	}
	*message = pts_queue_pop(&matching->ready, sizeof(**message));
	return 1;
}

static int on_comm(void *context, const void *data, struct pts_err *err)
{
	const struct pts_comm_row *row = data;
	int64_t *key = pts_table_obtain(context, &row->id, sizeof(row->id), sizeof(*key), NULL);

	if (!key)
		return pts_fail_memory(err);
	*key = row->key;
	return 0;
}

static int prepare_side(const struct pts_model *model, struct side *side, struct pts_err *err)
{
	const struct pts_rank *rank = side->rank;
	struct pts_stream comms = pts_stream_of(PTS_KIND_COMM, rank->processes.items[0]);
	int rc = pts_visit(rank->node->log, comms, on_comm, &side->comm_keys, err);

	return rc ?: pts_survey_rank(model, rank, &side->survey, err);
}

int pts_matching_open(const struct pts_model *model, struct pts_matching **out, struct pts_err *err)
{
	PTS_AUTO(matching) struct pts_matching *matching = calloc(1, sizeof(*matching));
	int rc = 0;

	if (!matching)
		return pts_fail_memory(err);
	matching->model = model;
	PTS_EACH(rank, &model->ranks) {
		struct side *side = PTS_PUSH(&matching->sides);

		if (!side)
			return pts_fail_memory(err);
		side->rank = rank;
		rc = rank->is_mpi ? prepare_side(model, side, err) : 0;
		if (rc)
			return rc;
	}
	rc = pts_events_open(model, NULL, &matching->events, err);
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
		pts_table_clear(&side->comm_keys);
		pts_table_clear(&side->open);
		free(side->posted.items);
	}
	PTS_TABLE_EACH(struct channel, channel, &matching->channels)
		drop_channel(matching, channel);
	pts_table_clear(&matching->doubts);
	pts_events_free(matching->events);
	free(matching->sides.items);
	free(matching->ready.items);
	free(matching);
}
