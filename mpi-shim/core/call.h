/* One MPI call from entry to return: the hot path that every wrapper takes. */
#ifndef PTS_SHIM_CORE_CALL_H
#define PTS_SHIM_CORE_CALL_H

#include "mpi-shim/core/ring.h"
#include "mpi-shim/core/sites.h"
#include "recording/records.h"

#define PTS_INLINE static inline __attribute__((always_inline))
#define PTS_LIKELY(condition) __builtin_expect(!!(condition), 1)

enum pts_call_kind {
	PTS_CALL_LOCAL, /* Only counted. */
	PTS_CALL_POLL,	/* Reads no clock unless it succeeds. */
	PTS_CALL_TIMED,
};

enum pts_call_trace {
	PTS_TRACE_UNDECIDED, /* A poll that has not succeeded. */
	PTS_TRACE_NOTHING,
	PTS_TRACE_STARTED,
	PTS_TRACE_WRITTEN, /* It has an end, and at least one event. */
};

/* Lives on the wrapper's stack. */
struct pts_call {
	struct pts_thread *thread;
	struct pts_tally *tally;
	enum pts_call_trace trace;
	uint64_t start, end;
	/* Of the call whose callback made this one. */
	uintptr_t outer_frame;
	uint64_t outer_state, outer_entered;
};

/* For all but the usual case. NULL if the call is not the program's, or cannot be counted. */
struct pts_tally *pts_call_classify(uintptr_t frame, uintptr_t return_address, uint32_t name);
void pts_call_start_trace(struct pts_call *call);
void pts_call_start_polls(const struct pts_call *call);
/* The call's next event, to be filled and published; NULL if the call is not traced. */
struct pts_shared_event *pts_call_event(struct pts_call *call, enum pts_op op);
/* Gives the call an event that says only that it happened, unless it has one. */
void pts_call_mark(struct pts_call *call);

PTS_INLINE uint64_t pts_state_peer(int peer)
{
	return (uint64_t)(uint32_t)peer << PTS_STATE_PEER_SHIFT;
}

/* False if the wrapper must only pass the call on. */
PTS_INLINE bool pts_enter(struct pts_call *call, enum pts_call_kind kind, void *return_address)
{
	struct pts_thread *thread = pts_shim_tls.thread;
	uint32_t name = pts_shim_tls.name;
	struct pts_tally *tally = NULL;
	uint64_t covered = 0;

	if (PTS_LIKELY(thread && !thread->frame && !pts_process.silent))
		tally = pts_map_find(&thread->tallies,
				     pts_site_key((uintptr_t)return_address, name / 2));
	call->outer_frame = 0;
	if (!PTS_LIKELY(tally && tally->origin == PTS_FROM_PROGRAM && tally->totals)) {
		tally = pts_call_classify((uintptr_t)call, (uintptr_t)return_address, name);
		if (!tally)
			return false;
		thread = pts_shim_tls.thread;
		call->outer_frame = thread->frame;
		call->outer_state = thread->shared->state;
		call->outer_entered = thread->shared->entered;
		covered = call->outer_state & PTS_STATE_TIMED;
	}
	call->thread = thread;
	call->tally = tally;
	call->trace = PTS_TRACE_UNDECIDED;
	thread->frame = (uintptr_t)call;
	PTS_ADD(tally->totals->calls, 1);
	PTS_STORE(thread->shared->state, tally->site | covered | pts_state_peer(PTS_PEER_NONE));
	if (kind == PTS_CALL_TIMED)
		pts_call_start_trace(call);
	return true;
}

PTS_INLINE void pts_leave(struct pts_call *call, enum pts_call_kind kind)
{
	struct pts_shared_thread *shared = call->thread->shared;

	if (kind == PTS_CALL_TIMED && call->trace == PTS_TRACE_STARTED)
		pts_call_mark(call);
	if (kind == PTS_CALL_POLL && call->trace == PTS_TRACE_UNDECIDED) {
		if (PTS_LIKELY(shared->polls))
			PTS_ADD(shared->polls, 1);
		else if (pts_process.trace_mode != PTS_TRACE_OFF)
			pts_call_start_polls(call);
	}
	call->thread->frame = call->outer_frame;
	if (PTS_LIKELY(!call->outer_frame)) {
		PTS_STORE(shared->state, 0);
	} else {
		PTS_STORE(shared->entered, call->outer_entered);
		PTS_STORE(shared->state, call->outer_state);
	}
}

/* The same out of line, which keeps the hundreds of wrappers that are never hot small. */
bool pts_enter_compact(struct pts_call *call, enum pts_call_kind kind, void *return_address);
void pts_leave_compact(struct pts_call *call, enum pts_call_kind kind);

/* Shows whom the call waits for, should it never return. */
PTS_INLINE void pts_call_show_peer(const struct pts_call *call, int peer)
{
	struct pts_shared_thread *shared = call->thread->shared;

	PTS_STORE(shared->state, (uint32_t)shared->state | pts_state_peer(peer));
}

#endif
