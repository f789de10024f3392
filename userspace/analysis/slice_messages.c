/* The ledger's messages. Each end has a passage of its own, until the matcher joins the two. */
#include "analysis/slice_ledger.h"

#define TOKEN_INDEX_BITS 31

/* 0 without memory. */
static int32_t new_passage(struct pts_ledger *ledger, int src, int dst)
{
	int32_t index = ledger->unused_passage;

	if (index)
		ledger->unused_passage = ledger->passages.items[index].same_as;
	else if (PTS_PUSH(&ledger->passages))
		index = (int32_t)ledger->passages.count - 1;
	else
		return 0;

	struct pts_passage *passage = &ledger->passages.items[index];

	*passage = (struct pts_passage){
		{ PTS_NOBODY, PTS_NOBODY, PTS_NOBODY, PTS_NOBODY, .src = src, .dst = dst },
		.reuses = passage->reuses,
	};
	return index;
}

static int32_t new_arrival(struct pts_ledger *ledger, const struct pts_event *event)
{
	return new_passage(ledger, pts_event_peer(event->rank, event->row->peer),
			   event->rank->rank);
}

void pts_ledger_release_passage(struct pts_ledger *ledger, int32_t passage)
{
	while (passage && !--ledger->passages.items[passage].users) {
		struct pts_passage *unused = &ledger->passages.items[passage];
		int32_t next = unused->same_as;

		unused->reuses++;
		unused->same_as = ledger->unused_passage;
		ledger->unused_passage = passage;
		passage = next;
	}
}

static int64_t token_of(const struct pts_ledger *ledger, int32_t index)
{
	return (int64_t)ledger->passages.items[index].reuses << TOKEN_INDEX_BITS | index;
}

/* 0 if it is gone. */
static int32_t passage_of(const struct pts_ledger *ledger, int64_t token)
{
	int32_t index = (int32_t)(token & INT32_MAX);

	return token_of(ledger, index) == token ? index : 0;
}

static void replace(struct pts_ledger *ledger, int32_t index, int32_t by)
{
	ledger->passages.items[index].same_as = by;
	ledger->passages.items[by].users++;
}

static bool enter(struct pts_ledger *ledger, const struct pts_deed *deed, int32_t index, int kind)
{
	return pts_ledger_enter(ledger, deed->track, (struct pts_entry){ NULL, index, kind });
}

static bool await(struct pts_ledger *ledger, const struct pts_deed *deed, int32_t index, int kind)
{
	return pts_ledger_open_request(ledger, deed, (struct pts_entry){ NULL, index, kind });
}

bool pts_ledger_send(struct pts_ledger *ledger, const struct pts_deed *deed, int64_t *token)
{
	const struct pts_event *event = deed->event;
	const int dst = pts_event_peer(event->rank, event->row->peer);
	const int32_t index = new_passage(ledger, event->rank->rank, dst);
	struct pts_passage *passage = &ledger->passages.items[index];

	if (!index)
		return false;
	passage->transfer.send = deed->track->latest;
	passage->transfer.bytes = pts_duration(event->row->bytes);
	passage->transfer.is_synchronous = deed->role.traits & PTS_TRAIT_SYNCHRONOUS;
	passage->is_in_matcher = dst >= 0;
	passage->users = passage->is_in_matcher;
	*token = token_of(ledger, index);
	if (!enter(ledger, deed, index, PTS_ACT_SEND))
		return false;
	if (event->row->request)
		return await(ledger, deed, index, PTS_ACT_SENT);
	passage->transfer.sent = deed->track->latest;
	return enter(ledger, deed, index, PTS_ACT_SENT);
}

static int32_t post(struct pts_ledger *ledger, const struct pts_deed *deed, int64_t *token)
{
	const int32_t index = new_arrival(ledger, deed->event);

	if (!index || !enter(ledger, deed, index, PTS_ACT_POST))
		return 0;
	ledger->passages.items[index].transfer.post = deed->track->latest;
	*token = token_of(ledger, index);
	return index;
}

bool pts_ledger_post(struct pts_ledger *ledger, const struct pts_deed *deed, int64_t *token)
{
	const int32_t index = post(ledger, deed, token);

	return index && await(ledger, deed, index, PTS_ACT_RECEIVE) &&
	       (!(deed->role.traits & PTS_TRAIT_PROBES) ||
		enter(ledger, deed, index, PTS_ACT_PROBE));
}

struct envelope {
	int64_t comm, peer, tag;
};

static struct envelope envelope_of(const struct pts_event_row *row)
{
	return (struct envelope){ row->comm, row->peer, row->tag };
}

/* Until it is received, each probe of an envelope sees the same message. */
bool pts_ledger_probe(struct pts_ledger *ledger, const struct pts_deed *deed)
{
	const struct envelope envelope = envelope_of(deed->event->row);

	if (envelope.peer < 0 || deed->event->row->flags & PTS_EVENT_UNFINISHED)
		return true;

	struct pts_sighting *seen = pts_table_obtain(&deed->rank->probes, &envelope,
						     sizeof(envelope), sizeof(*seen), NULL);

	if (seen && !seen->passage) {
		*seen = (struct pts_sighting){ new_arrival(ledger, deed->event),
					       deed->track->latest };
		ledger->passages.items[seen->passage].users = 1;
	}
	return seen && seen->passage && enter(ledger, deed, seen->passage, PTS_ACT_PROBE);
}

static bool is_before(struct pts_party a, struct pts_party b)
{
	return !pts_party_is_known(a) || (a.lane == b.lane ? a.step < b.step : a.enter < b.enter);
}

/* A probe cannot see the message of a receive that was posted before it. */
static void end_probe(struct pts_ledger *ledger, const struct pts_deed *deed, int32_t receive)
{
	const struct envelope envelope = envelope_of(deed->event->row);
	struct pts_sighting *seen =
		pts_table_find(&deed->rank->probes, &envelope, sizeof(envelope));

	if (!seen || is_before(pts_ledger_passage(ledger, receive)->transfer.post, seen->probe))
		return;
	replace(ledger, seen->passage, receive);
	pts_ledger_release_passage(ledger, seen->passage);
	pts_table_remove(&deed->rank->probes, seen);
}

bool pts_ledger_receive(struct pts_ledger *ledger, const struct pts_deed *deed,
			const struct pts_entry *open, int64_t *token)
{
	const struct pts_event *event = deed->event;
	int32_t index = open ? open->index : 0;

	if (!open)
		index = event->row->request ? new_arrival(ledger, event)
					    : post(ledger, deed, token);
	if (!index)
		return false;

	struct pts_transfer *transfer = &pts_ledger_passage(ledger, index)->transfer;

	transfer->receive = deed->track->latest;
	if (!pts_party_is_known(transfer->send)) {
		transfer->src = pts_event_peer(event->rank, event->row->peer);
		transfer->bytes = pts_duration(event->row->bytes);
	}
	if (deed->rank->probes.head)
		end_probe(ledger, deed, index);
	return enter(ledger, deed, index, PTS_ACT_RECEIVE);
}

static void leave_matcher(struct pts_ledger *ledger, int32_t index)
{
	if (!ledger->passages.items[index].is_in_matcher)
		return;
	ledger->passages.items[index].is_in_matcher = false;
	pts_ledger_release_passage(ledger, index);
}

void pts_ledger_cancel(struct pts_ledger *ledger, int32_t passage)
{
	ledger->passages.items[passage].is_cancelled = true;
	leave_matcher(ledger, passage);
}

void pts_ledger_match(struct pts_ledger *ledger, const struct pts_message *message)
{
	const int32_t send = passage_of(ledger, message->send_token);
	const int32_t receive = passage_of(ledger, message->post_token);
	struct pts_passage *passages = ledger->passages.items;

	if (send && receive && !passages[receive].same_as) {
		passages[send].transfer.post = passages[receive].transfer.post;
		passages[send].transfer.receive = passages[receive].transfer.receive;
		replace(ledger, receive, send);
	}
	leave_matcher(ledger, send);
}
