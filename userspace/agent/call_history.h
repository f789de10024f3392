/* A rank's latest timed calls, for samplers that cannot read its MPI state at every instant. */
#ifndef PTS_AGENT_CALL_HISTORY_H
#define PTS_AGENT_CALL_HISTORY_H

#include <stdint.h>

#include "base/table.h"

/* All zeros is an empty one. */
struct pts_call_history {
	struct pts_table threads;
};

/* What is known of a thread at an instant. */
struct pts_call_moment {
	uint32_t state;	    /* Of the timed call that it was in, or 0. */
	int64_t since;	    /* The start of that call. */
	int64_t covered_ns; /* Its time in timed calls up to then. */
	/* As of the latest drain: whether it had made any call, and its state, timed or not. */
	bool calls_mpi;
	uint32_t latest_state;
};

/* The state at a drain, before that drain's calls are added. entered counts if it is timed. */
void pts_call_history_peek(struct pts_call_history *history, uint32_t tid, uint32_t state,
			   int64_t entered);
/* Calls come in the order in which they returned. */
void pts_call_history_add(struct pts_call_history *history, uint32_t tid, uint32_t site,
			  int64_t from, int64_t to);
/* time lies between the latest drain and the time given to forget_before(). */
struct pts_call_moment pts_call_history_at(const struct pts_call_history *history, uint32_t tid,
					   int64_t time);
void pts_call_history_forget_before(struct pts_call_history *history, int64_t time);
void pts_call_history_release(struct pts_call_history *history);

#endif
