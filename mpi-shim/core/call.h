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
	struct pts_shared_thread *shared; /* The thread's. */
	struct pts_tally *tally;
	struct pts_shared_totals *totals; /* The tally's. */
	uint64_t state;			  /* Its word, without peer. */
	enum pts_call_trace trace;
	uint64_t start, end;
	/* Of the call whose callback made this one. */
	uintptr_t outer_frame;
	uint64_t outer_state, outer_entered;
};

/*
 * For all but the usual case: fills in the call up to its state, and what it has of an outer call.
 * False if the call is not the program's, or cannot be counted.
 */
bool pts_call_classify(struct pts_call *call, struct pts_caller caller, uint32_t name,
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
	if (PTS_UNLIKELY(call->trace == PTS_TRACE_UNDECIDED))
		pts_call_admit(call, PTS_CALL_POLL);
}

/* Gives a traced call its end, and room for some events. False if it is no longer traced. */
PTS_INLINE bool pts_call_prepare(struct pts_call *call, unsigned events)
{
	if (PTS_LIKELY(call->trace == PTS_TRACE_STARTED))
		call->end = pts_stamp();
	return PTS_LIKELY(call->thread->head + events <= call->thread->limit) ||
	       pts_call_make_room(call, events);
}

/* Gives a call that is prepared its next event. */
PTS_INLINE void pts_call_write(struct pts_call *call, enum pts_op op, uint32_t comm, int peer,
			       int tag, uint64_t bytes, uint64_t bytes_in, uint64_t request)
{
	struct pts_thread *thread = call->thread;
	struct pts_shared_thread *shared = call->shared;
	uint64_t head = thread->head;
	struct pts_shared_event *event = &shared->ring[head & (thread->capacity - 1)];

	*event = (struct pts_shared_event){
		.start = call->start,
		.end = call->end,
		.bytes = bytes,
		.bytes_in = bytes_in,
		.request = request,
		.site = call->state & PTS_STATE_SITE_MASK,
		.comm = comm,
		.peer = peer,
		.tag = tag,
		.tid = thread->tid,
		.op = op,
		.flags = call->trace == PTS_TRACE_WRITTEN ? PTS_EVENT_SAME_CALL : 0,
	};
	/* The agent has been there last, so the line is in a distant cache. */
	__builtin_prefetch(event + PTS_RING_MARGIN, 1);
	call->trace = PTS_TRACE_WRITTEN;
	thread->head = head + 1;
	PTS_PUBLISH(shared->head, head + 1);
}

PTS_INLINE void pts_call_start_clock(struct pts_call *call, uint64_t now)
{
	call->trace = PTS_TRACE_STARTED;
	call->start = now;
	call->state |= PTS_STATE_TIMED;
	PTS_STORE(call->shared->entered, now);
	PTS_PUBLISH(call->shared->state, call->state | pts_state_peer(PTS_PEER_NONE));
}

PTS_INLINE void pts_call_begin(struct pts_call *call, enum pts_call_kind kind, uintptr_t frame)
{
	struct pts_thread *thread = call->thread;
	struct pts_shared_thread *shared = call->shared;
	struct pts_shared_totals *totals = call->totals;

	PTS_STORE(shared->state, call->state | pts_state_peer(PTS_PEER_NONE));
	call->trace = PTS_TRACE_UNDECIDED;
	thread->frame = frame;
	if (kind == PTS_CALL_TIMED && PTS_LIKELY(pts_window_is_shut(thread))) {
		call->trace = PTS_TRACE_NOTHING;
		pts_window_pass(thread, shared);
		PTS_ADD(totals->calls, 1);
		PTS_ADD(totals->untraced, 1);
		return;
	}
	PTS_ADD(totals->calls, 1);
	if (kind < PTS_CALL_TIMED)
		return;
	if (PTS_LIKELY(pts_window_is_open(thread, shared)) && PTS_LIKELY(!shared->polls)) {
		pts_call_start_clock(call, pts_stamp());
	} else {
		pts_call_admit(call, kind);
	}
}

PTS_INLINE struct pts_recent_site *pts_recent_site(struct pts_thread *thread, uintptr_t address)
{
	return &thread->recent_sites[address % PTS_RECENT_SITES];
}

/* True if the thread, which may be NULL, is being recorded and is in no call. */
PTS_INLINE bool pts_is_outside_calls(const struct pts_thread *thread)
{
	return PTS_LIKELY(thread) && PTS_LIKELY(!thread->frame) &&
	       PTS_LIKELY(!pts_process.is_unusual);
}

/* NULL unless the call is from a recent site, and inside no other. */
PTS_INLINE const struct pts_recent_site *pts_usual_site(struct pts_thread *thread,
							uintptr_t return_address)
{
	if (!pts_is_outside_calls(thread))
		return NULL;
	const struct pts_recent_site *site = pts_recent_site(thread, return_address);

	return PTS_LIKELY(site->key == pts_site_key(return_address, pts_shim_tls.name / 2)) ? site
											    : NULL;
}

/* False if the wrapper must only pass the call on. */
PTS_INLINE bool pts_enter(struct pts_call *call, enum pts_call_kind kind, struct pts_caller caller)
{
	struct pts_thread *thread = pts_shim_tls.thread;
	const struct pts_recent_site *site = pts_usual_site(thread, caller.return_address);

	if (PTS_LIKELY(site)) {
		call->thread = thread;
		call->shared = thread->shared;
		call->tally = site->tally;
		call->totals = site->totals;
		call->state = site->state;
		call->outer_frame = 0;
	} else if (!pts_call_classify(call, caller, pts_shim_tls.name, kind)) {
		return false;
	}
	pts_call_begin(call, kind, caller.frame);
	return true;
}

/* Adds it to the open run of polls, or to the gap. False if there is neither. */
PTS_INLINE bool pts_add_failed_poll(const struct pts_thread *thread,
				    struct pts_shared_thread *shared)
{
	if (PTS_LIKELY(shared->polls))
		PTS_ADD(shared->polls, 1);
	else if (PTS_LIKELY(pts_window_is_shut(thread)))
		pts_window_pass(thread, shared);
	else
		return false;
	return true;
}

PTS_INLINE void pts_leave(struct pts_call *call, enum pts_call_kind kind)
{
	struct pts_thread *thread = call->thread;
	struct pts_shared_thread *shared = call->shared;

	if (kind == PTS_CALL_POLL && PTS_LIKELY(call->trace == PTS_TRACE_UNDECIDED)) {
		if (!pts_add_failed_poll(thread, shared))
			pts_call_start_polls(call);
	} else if (!PTS_LIKELY(call->trace != PTS_TRACE_STARTED &&
			       call->trace != PTS_TRACE_ENDED)) {
		pts_call_mark(call);
	}
	thread->frame = call->outer_frame;
	if (PTS_LIKELY(!call->outer_frame)) {
		PTS_STORE(shared->state, 0);
	} else {
		PTS_STORE(shared->entered, call->outer_entered);
		PTS_STORE(shared->state, call->outer_state);
	}
}

/* The same out of line, which keeps the hundreds of wrappers that are never hot small. */
bool pts_enter_compact(struct pts_call *call, enum pts_call_kind kind, struct pts_caller caller);
void pts_leave_compact(struct pts_call *call, enum pts_call_kind kind);

/* Shows whom the call waits for, should it never return. */
PTS_INLINE void pts_call_show_peer(const struct pts_call *call, int peer)
{
	PTS_STORE(call->shared->state, call->state | pts_state_peer(peer));
}

#endif
