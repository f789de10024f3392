/* One MPI call from entry to return: the hot path that every wrapper takes. */
#ifndef PTS_SHIM_CORE_CALL_H
#define PTS_SHIM_CORE_CALL_H

#include "mpi-shim/core/sites.h"
#include "mpi-shim/core/window.h"
#include "recording/records.h"

#define PTS_INLINE static inline __attribute__((always_inline))

enum pts_call_kind {
	PTS_CALL_LOCAL, /* Only counted. */
	PTS_CALL_POLL,	/* Reads no clock unless it succeeds. */
	PTS_CALL_TIMED,
	PTS_CALL_LANDMARK, /* Timed, whatever the allowance. */
};

enum pts_call_trace {
	PTS_TRACE_UNDECIDED, /* A poll that has not succeeded. */
	PTS_TRACE_NOTHING,
	PTS_TRACE_STARTED,
	PTS_TRACE_ENDED,   /* A poll that has succeeded, and has no event yet. */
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
struct pts_tally *pts_call_classify(uintptr_t frame, uintptr_t return_address, uint32_t name,
				    enum pts_call_kind kind);
/* Decides whether the call is traced, and if so reads the clock. */
void pts_call_admit(struct pts_call *call, enum pts_call_kind kind);
void pts_call_start_polls(const struct pts_call *call);
/* False if there is no room for the call's next events, after which it is not traced. */
bool pts_call_make_room(struct pts_call *call, unsigned events);
/* Gives the call an event that says only that it happened, unless it has one. */
void pts_call_mark(struct pts_call *call);

PTS_INLINE uint64_t pts_state_peer(int peer)
{
	return (uint64_t)(uint32_t)peer << PTS_STATE_PEER_SHIFT;
}

/* For a poll that has succeeded, before it changes any request: a gap may end here. */
PTS_INLINE void pts_call_decide(struct pts_call *call)
{
	if (call->trace == PTS_TRACE_UNDECIDED)
		pts_call_admit(call, PTS_CALL_POLL);
}

/* Gives a traced call its end, and room for some events. False if it is no longer traced. */
PTS_INLINE bool pts_call_prepare(struct pts_call *call, unsigned events)
{
	if (call->trace == PTS_TRACE_STARTED)
		call->end = pts_stamp();
	return PTS_LIKELY(call->thread->head + events <= call->thread->limit) ||
	       pts_call_make_room(call, events);
}

/* The next event of a call that is prepared, to be completed and published. */
PTS_INLINE struct pts_shared_event *pts_call_event(struct pts_call *call, enum pts_op op)
{
	struct pts_shared_event *event = pts_ring_next(call->thread);

	*event = (struct pts_shared_event){
		.start = call->start,
		.end = call->end,
		.site = call->tally->site,
		.peer = PTS_PEER_NONE,
		.tid = call->thread->tid,
		.op = op,
		.flags = call->trace == PTS_TRACE_WRITTEN ? PTS_EVENT_SAME_CALL : 0,
	};
	call->trace = PTS_TRACE_WRITTEN;
	return event;
}

PTS_INLINE void pts_call_begin(struct pts_call *call, enum pts_call_kind kind)
{
	if (kind == PTS_CALL_TIMED && pts_window_is_shut(call->thread)) {
		call->trace = PTS_TRACE_NOTHING;
		PTS_ADD(call->tally->totals->untraced, 1);
		pts_window_pass(call->thread);
	} else if (kind >= PTS_CALL_TIMED) {
		pts_call_admit(call, kind);
	}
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
		tally = pts_call_classify((uintptr_t)call, (uintptr_t)return_address, name, kind);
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
	pts_call_begin(call, kind);
	return true;
}

PTS_INLINE void pts_leave(struct pts_call *call, enum pts_call_kind kind)
{
	struct pts_shared_thread *shared = call->thread->shared;

	if (kind == PTS_CALL_POLL && PTS_LIKELY(call->trace == PTS_TRACE_UNDECIDED)) {
		if (shared->polls)
			PTS_ADD(shared->polls, 1);
		else if (pts_window_is_shut(call->thread))
			pts_window_pass(call->thread);
		else
			pts_call_start_polls(call);
	} else if (call->trace == PTS_TRACE_STARTED || call->trace == PTS_TRACE_ENDED) {
		pts_call_mark(call);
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
