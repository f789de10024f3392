/*
 * Point-to-point messages, each send joined to its receive. For one communicator, source,
 * destination and tag, MPI gives the k-th message to the k-th receive posted that took such a one.
 */
#ifndef PTS_MERGE_MATCHING_H
#define PTS_MERGE_MATCHING_H

#include "merge/events.h"

/* The MPI call at one end of a message. Times count from the start of the job. */
struct pts_message_end {
	int64_t start_ns, end_ns;
	int64_t tid, site;
};

struct pts_message {
	int src, dst;
	int64_t tag, bytes;
	struct pts_message_end send; /* The call that started the send. */
	/* False if its receive was not traced, or if missing events leave a doubt which it was. */
	bool matched;
	int64_t post_ns;		/* The entry of the call that posted the receive. */
	struct pts_message_end receive; /* The call that completed it. */
	int64_t send_token, post_token; /* As given to pts_matching_take(). */
};

struct pts_matching;

PTS_MUST_CHECK int pts_matching_open(const struct pts_model *model, struct pts_matching **out,
				     struct pts_err *err);
void pts_matching_free(struct pts_matching *matching); /* Accepts NULL. */
PTS_DEFINE_DROP(matching, struct pts_matching, pts_matching_free)

/*
 * Returns 1 and a message that is valid until the next call, 0 at the end, or -errno. Every traced
 * send that was not cancelled comes once, only roughly in order of time. Memory grows with the
 * messages in flight, not with the length of the run.
 */
PTS_MUST_CHECK int pts_matching_next(struct pts_matching *matching,
				     const struct pts_message **message, struct pts_err *err);

/*
 * For a caller that reads the events itself, with pts_events_open_excerpts(). It gives each to
 * pts_matching_take(), and then takes messages until there is none. token comes back in the message
 * that the event sends or posts.
 */
PTS_MUST_CHECK int pts_matching_open_fed(const struct pts_model *model,
					 const struct pts_excerpt *excerpts,
					 struct pts_matching **out, struct pts_err *err);
PTS_MUST_CHECK int pts_matching_take(struct pts_matching *matching, const struct pts_event *event,
				     int64_t token, struct pts_err *err);
/* NULL if none is ready. After the last event, pts_matching_next() gives the rest. */
const struct pts_message *pts_matching_ready(struct pts_matching *matching);

#endif
