/* A rank's latest traced calls, for samplers that cannot read its MPI state at every instant. */
#ifndef PTS_AGENT_CALL_HISTORY_H
#define PTS_AGENT_CALL_HISTORY_H

#include <stdbool.h>
#include <stdint.h>

#include "base/table.h"

/* All zeros is an empty one. */
struct pts_call_history {
	struct pts_table threads;
};

/* A timed call, or a run of failed polls with the work between them, or a poll that succeeded. */
struct pts_traced_call {
	int64_t from, to;
	uint32_t state; /* Its site, with PTS_STATE_TIMED unless it is of polls. */
};

struct pts_traced_time {
	int64_t timed_ns, polls_ns;
};

/* What is known of a thread at an instant. */
struct pts_call_moment {
	uint32_t state; /* Of the timed call that it was in, or 0. */
	bool in_polls;
	int64_t since; /* The start of that call or run. */
	struct pts_traced_time before;
	/* The rest is as of the latest drain. */
	bool calls_mpi;
	uint32_t untimed_state;	 /* Unless it was in a run of polls. */
	uint32_t state_in_polls; /* When it was last seen in such a run: 0 between two polls. */
};

/* The state at a drain, before that drain's calls are added. open has no end, or is all zeros. */
void pts_call_history_peek(struct pts_call_history *history, uint32_t tid, uint32_t state,
			   struct pts_traced_call open);
/* Calls come in the order in which they returned. */
void pts_call_history_add(struct pts_call_history *history, uint32_t tid,
			  struct pts_traced_call call);
/* The state of a poll that returned soon after time, as its entry leaves no trace; or 0. */
uint32_t pts_call_history_poll_after(const struct pts_call_history *history, uint32_t tid,
				     int64_t time);
/* A sample found the thread in this state, inside a run of polls. */
void pts_call_history_see_in_polls(struct pts_call_history *history, uint32_t tid, uint32_t state);
/* time lies between the latest drain and the time given to forget_before(). */
struct pts_call_moment pts_call_history_at(const struct pts_call_history *history, uint32_t tid,
					   int64_t time);
void pts_call_history_forget_before(struct pts_call_history *history, int64_t time);
/* Forgets the threads that have no calls left, and are not in living, a table by tid. */
void pts_call_history_forget_threads(struct pts_call_history *history,
				     const struct pts_table *living);
void pts_call_history_release(struct pts_call_history *history);

#endif
