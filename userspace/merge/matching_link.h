/*
 * The messages from one rank to another. Each end counts them and sums their channels' hashes.
 * Where the totals of both agree, each channel has had as many receives as sends, so the link is
 * aligned: the k-th send from there, forwards or back, goes to the k-th receive in posting order.
 *
 * Every function that returns bool gives false without memory.
 */
#ifndef PTS_MERGE_MATCHING_LINK_H
#define PTS_MERGE_MATCHING_LINK_H

#include "base/queue.h"
#include "merge/events.h"
#include "merge/matching.h"

/* On one link, the messages of a channel never overtake each other. */
struct pts_channel {
	int64_t comm_key, tag;
};

/* A send, or a receive that took a message. */
struct pts_half {
	struct pts_channel channel;
	struct pts_message_end call;
	int64_t bytes, post_ns, token;
	int64_t number; /* Its end's count with it. Receives count as they complete. */
	uint32_t sum_before;
	bool is_unplaced; /* A receive that takes up a place in its channel, but which is unknown.
			   */
	bool is_gone;
};

static inline void pts_half_set_call(struct pts_half *half, const struct pts_event *event)
{
	half->call = (struct pts_message_end){ event->start_ns, event->end_ns, event->tid,
					       event->row->site };
	half->bytes = event->row->bytes;
}

/* One end, within one epoch: a stretch of its rank's events with none missing. */
struct pts_flow {
	const int64_t *current_epoch;
	int64_t epoch;
	bool lacks_anchor;
	uint32_t sum;
	int64_t floor; /* Halves up to this number may be gone, so no lower count can align. */
	struct pts_queue halves; /* Sends are numbered by the count before them. */
};

/* What all links share. */
struct pts_links {
	struct pts_table all;	/* Of struct pts_link. */
	struct pts_queue ready; /* Of struct pts_message. */
	int64_t token;		/* Of the latest event. */
};

struct pts_link {
	struct pts_links *links;
	int src, dst;
	bool has_threads;	 /* At either end. */
	bool has_aligned_clocks; /* Two different ones. */
	bool is_aligned;	 /* Starts true, with all after it zeros but each current_epoch. */
	struct pts_flow sent, received;
	struct pts_queue completions; /* Numbered by the count before each. */
	int64_t placed;		      /* The completions up to here have all been put in order. */
	int64_t untried;	      /* The lowest count whose sums have not been compared. */
	int64_t promised;	      /* Receives that were put in order before they completed. */
	struct pts_table spilled;     /* By channel, what was overtaken by many others. */
};

/* Gives up on the sends that still wait, which come out unmatched. */
bool pts_link_finish(struct pts_link *link);
void pts_link_clear(struct pts_link *link);

/* flow is one of the link's, and row its anchor. */
bool pts_link_anchor(struct pts_link *link, struct pts_flow *flow, const struct pts_event_row *row);
/* Here and below, channel is NULL if it is unknown. */
bool pts_link_send(struct pts_link *link, const struct pts_channel *channel,
		   const struct pts_event *event);

/*
 * Receives come twice. First as they complete, which gives *number; it is 0 if the totals are
 * unknown, and then that is all. Then in posting order.
 */
bool pts_link_complete(struct pts_link *link, const struct pts_channel *channel, int64_t *number);
bool pts_link_place(struct pts_link *link, const struct pts_half *receive);
/* The same in the other order, for a receive whose outcome is known ahead. */
bool pts_link_promise(struct pts_link *link, const struct pts_half *receive);
bool pts_link_fulfil(struct pts_link *link, const struct pts_channel *channel);

#endif
