#include "merge/excerpt_totals.h"

#include "merge/visit.h"

struct flow {
	int64_t messages;
	uint32_t sum;
	int64_t gaps;	  /* The totals hold while the recording has had this many. */
	int64_t anchored; /* The resumption after which the excerpt has them. */
};

struct peer {
	struct flow sent, received;
};

static inline void *obtain(struct pts_quick_table *table, int64_t key, size_t size)
{
	__auto_type recent = &table->recent[((uint64_t)key * 0x9e3779b9U >> 16) % PTS_RECENT_KEYS];

	if (!recent->value || recent->key != key) {
		recent->key = key;
		recent->value = pts_table_obtain(&table->all, &key, sizeof(key), size, NULL);
	}
	return recent->value;
}

static int on_comm(void *context, const void *data, struct pts_err *err)
{
	const struct pts_comm_row *row = data;
	int64_t *key = obtain(context, row->id, sizeof(*key));

	if (!key)
		return pts_fail_memory(err);
	*key = row->key;
	return 0;
}

int pts_running_totals_open(struct pts_running_totals *totals, const struct pts_rank *rank,
			    struct pts_err *err)
{
	return pts_visit(rank->node->log, pts_stream_of(PTS_KIND_COMM, rank->processes.items[0]),
			 on_comm, &totals->comm_keys, err);
}

void pts_running_totals_clear(struct pts_running_totals *totals)
{
	pts_table_clear(&totals->comm_keys.all);
	pts_table_clear(&totals->peers.all);
	pts_table_clear(&totals->older_posts);
}

static bool open_post(struct pts_running_totals *totals, const struct pts_event_row *row)
{
	struct pts_open_post *slot = &totals->posts[(uint64_t)row->request % PTS_RECENT_POSTS];

	if (slot->request && slot->request != row->request) {
		struct pts_open_post *older =
			pts_table_obtain(&totals->older_posts, &slot->request, sizeof(int64_t),
					 sizeof(*older), NULL);

		if (!older)
			return false;
		*older = *slot;
	}
	*slot = (struct pts_open_post){ row->request, row->comm, row->peer, row->tag };
	return true;
}

/* False if the request is not an open receive. */
static bool close_post(struct pts_running_totals *totals, int64_t request)
{
	struct pts_open_post *post = &totals->posts[(uint64_t)request % PTS_RECENT_POSTS];

	if (post->request == request) {
		post->request = 0;
		return true;
	}
	post = pts_table_find(&totals->older_posts, &request, sizeof(request));
	if (post)
		pts_table_remove(&totals->older_posts, post);
	return post;
}

static struct flow *flow_of(struct pts_running_totals *totals, int64_t rank, bool is_send)
{
	struct peer *peer = obtain(&totals->peers, rank, sizeof(*peer));

	if (!peer)
		return NULL;
	return is_send ? &peer->sent : &peer->received;
}

static bool add_note(struct pts_excerpt *excerpt, const struct pts_event *before,
		     struct pts_event_row row)
{
	const int64_t ns = before->start_ns;

	return pts_excerpt_add(excerpt,
			       &(struct pts_event){ before->rank, before->tid, ns, ns, &row });
}

static bool anchor(struct pts_running_totals *totals, struct flow *flow,
		   const struct pts_event *event, struct pts_excerpt *excerpt)
{
	const bool is_send = event->row->op == PTS_OP_SEND;

	if (flow->anchored == totals->resumptions || flow->gaps != totals->gaps.count ||
	    (!is_send && totals->are_receives_in_doubt))
		return true;
	flow->anchored = totals->resumptions;
	return add_note(excerpt, event,
			(struct pts_event_row){
				.op = is_send ? PTS_OP_SENT_BEFORE : PTS_OP_RECEIVED_BEFORE,
				.peer = event->row->peer,
				.bytes = flow->messages,
				.bytes_in = flow->sum,
			});
}

/* A cancelled send takes its message back. */
static inline bool count_message(struct pts_running_totals *totals, const struct pts_event *event,
				 struct pts_excerpt *excerpt)
{
	const struct pts_event_row *row = event->row;
	const int step = row->op == PTS_OP_CANCELLED ? -1 : 1;
	struct flow *flow = flow_of(totals, row->peer, row->op != PTS_OP_RECEIVE);
	const int64_t *key = obtain(&totals->comm_keys, row->comm, sizeof(*key));

	if (!flow || !key || (excerpt && step > 0 && !anchor(totals, flow, event, excerpt)))
		return false;
	flow->messages = pts_add(flow->messages, step);
	flow->sum += (uint32_t)step * pts_channel_hash(*key, (int32_t)row->tag);
	return true;
}

static bool take_anchor(struct pts_running_totals *totals, const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;
	struct flow *flow = flow_of(totals, row->peer, row->op == PTS_OP_SENT_BEFORE);

	if (flow && pts_gaps_are_over(&totals->gaps, event->start_ns))
		*flow = (struct flow){ row->bytes, (uint32_t)row->bytes_in, totals->gaps.count,
				       totals->resumptions };
	return flow;
}

static inline bool count(struct pts_running_totals *totals, const struct pts_event *event,
			 struct pts_excerpt *excerpt)
{
	const struct pts_event_row *row = event->row;

	switch (row->op) {
	case PTS_OP_RECEIVE:
		if (row->request)
			close_post(totals, row->request);
		return count_message(totals, event, excerpt);
	case PTS_OP_SEND:
		return count_message(totals, event, excerpt);
	case PTS_OP_POST:
		return open_post(totals, row);
	case PTS_OP_CANCELLED:
		return close_post(totals, row->request) || count_message(totals, event, excerpt);
	case PTS_OP_ABANDONED:
		close_post(totals, row->request);
		totals->are_receives_in_doubt = true;
		return true;
	case PTS_OP_SENT_BEFORE:
	case PTS_OP_RECEIVED_BEFORE:
		return take_anchor(totals, event);
	case PTS_OP_GAP:
		pts_gaps_add(&totals->gaps, event);
		memset(totals->posts, 0, sizeof(totals->posts));
		pts_table_clear(&totals->older_posts);
		return true;
	default:
		return true;
	}
}

bool pts_running_totals_add(struct pts_running_totals *totals, const struct pts_event *event,
			    struct pts_excerpt *excerpt)
{
	return count(totals, event, excerpt) && (!excerpt || pts_excerpt_add(excerpt, event));
}

static bool note_post(struct pts_excerpt *excerpt, const struct pts_event *before,
		      const struct pts_open_post *post)
{
	return !post->request || add_note(excerpt, before,
					  (struct pts_event_row){ .op = PTS_OP_POST,
								  .flags = PTS_EVENT_STILL_OPEN,
								  .comm = post->comm,
								  .peer = post->peer,
								  .tag = post->tag,
								  .request = post->request });
}

bool pts_running_totals_resume(struct pts_running_totals *totals, int64_t from_ns,
			       const struct pts_event *event, struct pts_excerpt *excerpt)
{
	static const struct pts_event_row skipped = { .op = PTS_OP_GAP, .peer = PTS_PEER_NONE };
	const struct pts_event gap = { event->rank, event->tid, pts_min(from_ns, event->start_ns),
				       event->start_ns, &skipped };
	bool done = pts_excerpt_add(excerpt, &gap);

	totals->resumptions++;
	PTS_TABLE_EACH(struct pts_open_post, post, &totals->older_posts)
		done = done && note_post(excerpt, event, post);
	for (size_t i = 0; i < PTS_RECENT_POSTS; i++)
		done = done && note_post(excerpt, event, &totals->posts[i]);
	return done;
}
