#include "merge/matching_link.h"

/* A receive looks for its send among this many. Beyond them, a table by channel is faster. */
#define NEAR 16
/* The halves that may wait for an alignment: at all ends together, and the limits for one. */
#define HELD_IN_ALL (1 << 21)
#define LEAST_HELD 31
#define MOST_HELD 16383
#define NEVER INT64_MAX

struct completion {
	uint32_t sum_before;
	bool is_placed;
};

/* Halves of one channel that wait for their other half. Never empty. */
struct spill {
	struct pts_queue halves;
	const struct pts_flow *flow;
};

static struct pts_half *half_at(const struct pts_flow *flow, size_t number)
{
	return pts_queue_at(&flow->halves, number, sizeof(struct pts_half));
}

static struct completion *completion_at(const struct pts_link *link, int64_t count)
{
	return pts_queue_at(&link->completions, count, sizeof(struct completion));
}

static bool is_open(const struct pts_flow *flow)
{
	return flow->epoch == *flow->current_epoch;
}

static bool has_totals(const struct pts_flow *flow)
{
	return is_open(flow) && !flow->lacks_anchor;
}

/* A half goes uncounted. An alignment holds, but there can be no new one in this epoch. */
static void miss(struct pts_flow *flow)
{
	if (has_totals(flow))
		flow->floor = NEVER;
}

static struct pts_flow *other_end(struct pts_link *link, const struct pts_flow *flow)
{
	return flow == &link->sent ? &link->received : &link->sent;
}

static inline void take_out(struct pts_flow *flow, struct pts_half *half)
{
	size_t first = flow->halves.first;

	flow->floor = pts_max(flow->floor, half->number);
	if (half == half_at(flow, first)) {
		for (first++; first != flow->halves.end && half_at(flow, first)->is_gone;)
			first++;
		flow->halves.first = first;
	}
	half->is_gone = true;
}

/*
 * Threads may race for one channel, in an order that their clocks do not show; sizes that differ
 * give that away. Without threads the order is sure, and they mean a truncated receive.
 */
static inline bool report(const struct pts_link *link, const struct pts_half *send,
			  const struct pts_half *receive)
{
	struct pts_message *message = pts_queue_push(&link->links->ready, sizeof(*message));

	if (!message)
		return false;
	message->src = link->src;
	message->dst = link->dst;
	message->tag = send->channel.tag;
	message->bytes = send->bytes;
	message->send = send->call;
	message->send_token = send->token;
	message->matched = receive && !receive->is_unplaced &&
			   (!link->has_threads || send->bytes == receive->bytes);
	if (!message->matched) {
		message->post_ns = message->post_token = 0;
		message->receive = (struct pts_message_end){ 0 };
		return true;
	}
	message->post_ns = receive->post_ns;
	message->post_token = receive->token;
	message->receive = receive->call;
	/* What aligning the clocks has left of disorder. On one clock there is none to hide. */
	if (link->has_aligned_clocks)
		message->receive.end_ns = pts_max(receive->call.end_ns, send->call.start_ns);
	return true;
}

static bool give_up(struct pts_link *link, struct pts_flow *flow, struct pts_half *half)
{
	take_out(flow, half);
	return flow != &link->sent || report(link, half, NULL);
}

static bool give_up_all_but(struct pts_link *link, struct pts_flow *flow, size_t kept)
{
	while (pts_queue_count(&flow->halves) > kept)
		if (!give_up(link, flow, half_at(flow, flow->halves.first)))
			return false;
	return true;
}

static bool join(struct pts_link *link, struct pts_half *send, struct pts_half *receive)
{
	take_out(&link->sent, send);
	take_out(&link->received, receive);
	return report(link, send, receive);
}

static void drop_spill(struct pts_link *link, struct spill *spill)
{
	free(spill->halves.items);
	pts_table_remove(&link->spilled, spill);
}

static bool add_to_spill(struct pts_link *link, struct spill *spill, struct pts_flow *flow,
			 struct pts_half *half)
{
	take_out(flow, half);
	if (pts_queue_empty(&spill->halves) || spill->flow == flow) {
		struct pts_half *slot = pts_queue_push(&spill->halves, sizeof(*slot));

		spill->flow = flow;
		if (slot)
			*slot = *half;
		return slot;
	}
	const struct pts_half *other = pts_queue_pop(&spill->halves, sizeof(*other));
	bool reported = flow == &link->sent ? report(link, half, other) : report(link, other, half);

	if (pts_queue_empty(&spill->halves))
		drop_spill(link, spill);
	return reported;
}

static bool spill_all(struct pts_link *link, struct pts_flow *flow)
{
	for (struct pts_half *half; (half = pts_queue_peek(&flow->halves, sizeof(*half)));) {
		struct spill *spill = pts_table_obtain(&link->spilled, &half->channel,
						       sizeof(half->channel), sizeof(*spill), NULL);

		if (!spill || !add_to_spill(link, spill, flow, half))
			return false;
	}
	return true;
}

/* The first of the channel among the flow's oldest halves, or NULL. */
static inline struct pts_half *find_half(const struct pts_flow *flow, struct pts_channel channel,
					 size_t most)
{
	for (size_t i = 0; i < most && i < pts_queue_count(&flow->halves); i++) {
		struct pts_half *half = half_at(flow, flow->halves.first + i);

		if (!half->is_gone && half->channel.tag == channel.tag &&
		    half->channel.comm_key == channel.comm_key)
			return half;
	}
	return NULL;
}

static bool pair_off(struct pts_link *link)
{
	for (struct pts_half *receive;
	     (receive = pts_queue_peek(&link->received.halves, sizeof(*receive)));) {
		struct pts_half *send = find_half(&link->sent, receive->channel, NEAR);

		if (!send)
			return pts_queue_count(&link->sent.halves) <= NEAR ||
			       (spill_all(link, &link->sent) && spill_all(link, &link->received));
		if (!join(link, send, receive))
			return false;
	}
	return true;
}

/* The receives behind one whose send has not come. pair_off() leaves few sends for them. */
static bool pair_off_the_rest(struct pts_link *link)
{
	struct pts_flow *sent = &link->sent;

	if (pts_queue_empty(&link->received.halves))
		return true;
	for (size_t i = sent->halves.first; i != sent->halves.end; i++) {
		struct pts_half *send = half_at(sent, i);
		struct pts_half *receive =
			send->is_gone ? NULL : find_half(&link->received, send->channel, SIZE_MAX);

		if (receive && !join(link, send, receive))
			return false;
	}
	return true;
}

/* What has not been spilled stays, and may match after another alignment. */
static bool end_alignment(struct pts_link *link)
{
	if (!link->is_aligned)
		return true;
	link->is_aligned = false;
	PTS_TABLE_EACH(struct spill, spill, &link->spilled) {
		while (spill->flow == &link->sent && !pts_queue_empty(&spill->halves))
			if (!report(link, pts_queue_pop(&spill->halves, sizeof(struct pts_half)),
				    NULL))
				return false;
		drop_spill(link, spill);
	}
	return pair_off_the_rest(link);
}

static bool enter_epoch(struct pts_link *link, struct pts_flow *flow)
{
	if (is_open(flow))
		return true;
	if (!end_alignment(link) || !give_up_all_but(link, flow, 0))
		return false;
	flow->epoch = *flow->current_epoch;
	flow->lacks_anchor = true;
	link->untried = 0;
	if (flow == &link->received)
		link->promised = 0;
	return true;
}

/* Adds step to a channel's balance for each of its halves up to the count. */
static bool add_balances(struct pts_table *balances, const struct pts_flow *flow, int64_t count,
			 int step)
{
	for (size_t i = flow->halves.first; i != flow->halves.end; i++) {
		const struct pts_half *half = half_at(flow, i);

		if (half->is_gone || half->number > count)
			continue;
		int64_t *balance = pts_table_obtain(balances, &half->channel, sizeof(half->channel),
						    sizeof(*balance), NULL);

		if (!balance)
			return false;
		*balance += step;
	}
	return true;
}

/* Where an end has more of a channel than the other, the first of them have no partner here. */
static bool give_up_excess(struct pts_link *link, struct pts_table *balances, struct pts_flow *flow,
			   int step)
{
	for (size_t i = flow->halves.first; i != flow->halves.end; i++) {
		struct pts_half *half = half_at(flow, i);
		int64_t *balance = pts_table_find(balances, &half->channel, sizeof(half->channel));

		if (half->is_gone || !balance || *balance * step <= 0)
			continue;
		*balance -= step;
		if (!give_up(link, flow, half))
			return false;
	}
	return true;
}

static bool align(struct pts_link *link, int64_t count)
{
	__attribute__((cleanup(pts_table_clear))) struct pts_table balances = { 0 };

	link->is_aligned = true;
	return add_balances(&balances, &link->sent, count, 1) &&
	       add_balances(&balances, &link->received, count, -1) &&
	       give_up_excess(link, &balances, &link->sent, 1) &&
	       give_up_excess(link, &balances, &link->received, -1) && pair_off(link);
}

static bool sums_agree(const struct pts_link *link, size_t count)
{
	const struct pts_flow *sent = &link->sent;

	return (count == sent->halves.end ? sent->sum : half_at(sent, count)->sum_before) ==
	       (count == link->completions.end ? link->received.sum
					       : completion_at(link, count)->sum_before);
}

static bool try_to_align(struct pts_link *link)
{
	if (link->sent.lacks_anchor || link->received.lacks_anchor || link->promised)
		return true;

	const int64_t last = pts_min(link->sent.halves.end, link->placed);

	link->untried = pts_max(link->untried, pts_max(link->sent.floor, link->received.floor));
	for (; link->untried <= last; link->untried++)
		if (sums_agree(link, link->untried))
			return align(link, link->untried);
	return true;
}

/* Nothing tells how long the other end stays untraced, so only the latest halves wait for it. */
static bool bound(struct pts_link *link, struct pts_flow *flow)
{
	if (pts_queue_count(&flow->halves) <= LEAST_HELD ||
	    (link->is_aligned && is_open(other_end(link, flow))))
		return true;

	size_t share = HELD_IN_ALL / (2 * pts_table_count(&link->links->all));
	size_t most = pts_clamp(share, LEAST_HELD, MOST_HELD);

	return pts_queue_count(&flow->halves) <= most ||
	       (end_alignment(link) && give_up_all_but(link, flow, most));
}

/* half has just joined the flow's queue. */
static inline bool route(struct pts_link *link, struct pts_flow *flow, struct pts_half *half)
{
	if (!link->is_aligned)
		return try_to_align(link) && bound(link, flow);

	struct spill *spill = link->spilled.head ? pts_table_find(&link->spilled, &half->channel,
								  sizeof(half->channel))
						 : NULL;

	if (spill && (spill->flow != flow || is_open(other_end(link, flow))))
		return add_to_spill(link, spill, flow, half);
	return pair_off(link) && bound(link, flow);
}

bool pts_link_finish(struct pts_link *link)
{
	return end_alignment(link) && give_up_all_but(link, &link->sent, 0);
}

void pts_link_clear(struct pts_link *link)
{
	PTS_TABLE_EACH(struct spill, spill, &link->spilled)
		drop_spill(link, spill);
	free(link->sent.halves.items);
	free(link->received.halves.items);
	free(link->completions.items);
}

bool pts_link_anchor(struct pts_link *link, struct pts_flow *flow, const struct pts_event_row *row)
{
	struct pts_queue *counted = flow == &link->sent ? &flow->halves : &link->completions;

	if (has_totals(flow) || row->bytes < 0 || row->bytes > PTS_TIME_LIMIT)
		return true;
	if (!enter_epoch(link, flow))
		return false;
	flow->lacks_anchor = false;
	flow->sum = (uint32_t)row->bytes_in;
	counted->first = counted->end = flow->floor = row->bytes;
	if (flow == &link->received)
		link->placed = row->bytes;
	return true;
}

static bool report_uncounted(struct pts_link *link, const struct pts_event *event)
{
	struct pts_half send = { .channel.tag = event->row->tag, .token = link->links->token };

	pts_half_set_call(&send, event);
	miss(&link->sent);
	return report(link, &send, NULL);
}

bool pts_link_send(struct pts_link *link, const struct pts_channel *channel,
		   const struct pts_event *event)
{
	struct pts_flow *sent = &link->sent;

	if (!channel || !has_totals(sent))
		return report_uncounted(link, event);

	const uint32_t hash = pts_channel_hash(channel->comm_key, (int32_t)channel->tag);
	struct pts_half *half = pts_queue_push(&sent->halves, sizeof(*half));

	if (!half)
		return false;
	pts_half_set_call(half, event);
	half->channel.comm_key = channel->comm_key;
	half->channel.tag = event->row->tag;
	half->number = (int64_t)sent->halves.end;
	half->sum_before = sent->sum;
	half->token = link->links->token;
	half->is_gone = false;
	sent->sum += hash;
	return route(link, sent, half);
}

bool pts_link_complete(struct pts_link *link, const struct pts_channel *channel, int64_t *number)
{
	struct pts_flow *received = &link->received;

	*number = 0;
	if (!has_totals(received) || !channel) {
		miss(received);
		return true;
	}
	struct completion *completion = pts_queue_push(&link->completions, sizeof(*completion));

	if (!completion)
		return false;
	*completion = (struct completion){ received->sum };
	received->sum += pts_channel_hash(channel->comm_key, (int32_t)channel->tag);
	*number = (int64_t)link->completions.end;
	return true;
}

static inline void mark_placed(struct pts_link *link, int64_t number)
{
	completion_at(link, number - 1)->is_placed = true;
	while ((size_t)link->placed != link->completions.end &&
	       completion_at(link, link->placed)->is_placed)
		link->placed++;
	link->completions.first = pts_min(link->placed, link->received.floor);
}

static inline bool add_receive(struct pts_link *link, const struct pts_half *receive)
{
	bool is_next =
		link->is_aligned && !link->spilled.head && pts_queue_empty(&link->received.halves);
	struct pts_half *send = is_next ? find_half(&link->sent, receive->channel, NEAR) : NULL;

	/* The usual case spares the queue. */
	if (send) {
		link->received.floor = pts_max(link->received.floor, receive->number);
		take_out(&link->sent, send);
		return report(link, send, receive);
	}
	struct pts_half *half = pts_queue_push(&link->received.halves, sizeof(*half));

	if (!half)
		return false;
	*half = *receive;
	return route(link, &link->received, half);
}

bool pts_link_place(struct pts_link *link, const struct pts_half *receive)
{
	mark_placed(link, receive->number);
	return add_receive(link, receive);
}

bool pts_link_promise(struct pts_link *link, const struct pts_half *receive)
{
	if (!enter_epoch(link, &link->received))
		return false;
	link->promised++;
	return add_receive(link, receive);
}

bool pts_link_fulfil(struct pts_link *link, const struct pts_channel *channel)
{
	int64_t number;

	if (!pts_link_complete(link, channel, &number))
		return false;
	link->promised--;
	if (number) {
		link->received.floor = pts_max(link->received.floor, number);
		mark_placed(link, number);
	}
	return true;
}
