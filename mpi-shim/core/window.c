#include "mpi-shim/core/window.h"

#include <sys/param.h>

#include "mpi-shim/core/switch.h"
#include "mpi-shim/core/tables_lock.h"
#include "recording/records.h"

/* Threads draw on the process's allowance in portions, so that they seldom meet. */
#define PORTION 256

/* False if the allowance is spent. A call that has overdrawn it is paid for first. */
static bool draw_allowance(struct pts_thread *thread)
{
	if (thread->head < thread->allowed)
		return true;
	uint64_t granted, drawn = PTS_LOAD(pts_process.drawn);

	if (__builtin_add_overflow(pts_process.first_allowance,
				   PTS_LOAD(pts_process.header->allowance), &granted))
		granted = UINT64_MAX;
	if (granted <= drawn)
		return false;
	uint64_t portion = MIN(granted - drawn, thread->head - thread->allowed + PORTION);

	__atomic_add_fetch(&pts_process.drawn, portion, __ATOMIC_RELAXED);
	thread->allowed += portion;
	return thread->head < thread->allowed;
}

static void add_summary(struct pts_thread *thread, struct pts_shared_event summary)
{
	summary.peer = PTS_PEER_NONE;
	summary.tid = thread->tid;
	*pts_ring_next(thread) = summary;
	pts_ring_publish(thread);
}

static void add_to_gap(struct pts_thread *thread, uint64_t calls)
{
	struct pts_shared_thread *shared = thread->shared;

	shared->open_until = thread->limit = 0;
	if (calls && pts_process.trace_mode == PTS_TRACE_ALL) {
		PTS_STORE(shared->gap_flags, 0);
		PTS_ADD(shared->lost, calls);
		PTS_STORE(pts_process.lost_calls, true);
	} else if (!shared->gap) {
		PTS_STORE(shared->gap_flags, PTS_EVENT_BY_BUDGET);
	}
	PTS_ADD(shared->gap, calls);
	PTS_STORE(pts_process.skipped, true);
}

void pts_window_end_polls(struct pts_thread *thread, uint64_t now)
{
	struct pts_shared_thread *shared = thread->shared;
	uint64_t polls = shared->polls;

	PTS_STORE(shared->polls, 0);
	if (!pts_ring_has_last_room(thread, 1)) {
		add_to_gap(thread, polls);
		return;
	}
	add_summary(thread, (struct pts_shared_event){ .start = shared->polls_start,
						       .end = now,
						       .bytes = polls,
						       .site = shared->polls_site,
						       .op = PTS_OP_POLLS });
}

/* It has no calls if they were another thread's: what the process sent is unknown all the same. */
static void end_gap(struct pts_thread *thread, uint64_t now)
{
	struct pts_shared_event gap = {
		.start = now,
		.end = now,
		.bytes = thread->shared->gap,
		.op = PTS_OP_GAP,
		.flags = PTS_LOAD(pts_process.lost_calls) ? 0 : PTS_EVENT_BY_BUDGET,
	};

	if (gap.bytes)
		gap.flags = thread->shared->gap_flags;
	PTS_STORE(pts_process.lost_calls, false);
	PTS_STORE(thread->shared->gap, 0);
	PTS_STORE(pts_process.skipped, false);
	__atomic_add_fetch(&pts_process.gaps, 1, __ATOMIC_RELAXED);
	add_summary(thread, gap);
	if (!PTS_LOAD(pts_tables_lock.concurrent))
		pts_process.open_receives_untold = !pts_trace_open_receives(thread, now);
}

static void shut(struct pts_thread *thread, const uint64_t *watched, uint64_t value, uint64_t step)
{
	if (thread->shared->polls)
		pts_window_end_polls(thread, pts_stamp());
	thread->window = watched;
	thread->shut_in = value;
	thread->gap_step = step;
	if (pts_process.connected)
		add_to_gap(thread, step);
}

void pts_window_shut_until_switch(struct pts_thread *thread, uint64_t switch_count)
{
	shut(thread, &pts_process.switch_count, switch_count, 0);
}

static void skip_in(struct pts_thread *thread, uint64_t window)
{
	const struct pts_shared_header *header = pts_process.header;

	if (PTS_LOAD(header->paused) ||
	    (pts_process.trace_mode == PTS_TRACE_OFF && !PTS_LOAD(header->trace_order))) {
		shut(thread, &header->window, window, 0);
	} else if (pts_switch_withholds_events()) {
		shut(thread, &header->window, PTS_NO_WINDOW, 0);
	} else {
		PTS_STORE(pts_process.shut_in, window);
		/* Under --trace all, each call looks again for the agent. */
		shut(thread, &header->window,
		     pts_process.trace_mode == PTS_TRACE_ALL ? PTS_NO_WINDOW : window, 1);
	}
}

/* Returns the agent's window. It acquires, so that we see what came with it. */
static uint64_t heed_agent(void)
{
	uint64_t window = PTS_ACQUIRE(pts_process.header->window);
	uint32_t mode = PTS_LOAD(pts_process.header->trace_order) - 1;

	if (mode <= PTS_TRACE_OFF && mode != pts_process.trace_mode)
		PTS_STORE(pts_process.trace_mode, mode);
	return window;
}

void pts_window_skip(struct pts_thread *thread)
{
	skip_in(thread, heed_agent());
}

static bool may_trace(struct pts_thread *thread, enum pts_admission admission, uint64_t window)
{
	if (pts_process.trace_mode == PTS_TRACE_OFF || pts_is_paused() ||
	    pts_switch_withholds_events())
		return false;
	if (admission == PTS_ADMIT_ALWAYS)
		return pts_ring_has_room(thread, PTS_RING_MARGIN) ||
		       pts_ring_has_last_room(thread, PTS_RING_RESERVE - 1);
	if (admission == PTS_ADMIT_AS_OUTER_CALL)
		return !thread->shared->gap && pts_ring_has_room(thread, PTS_RING_MARGIN);
	if (pts_process.trace_mode == PTS_TRACE_AUTO &&
	    (PTS_LOAD(pts_process.shut_in) == window || !draw_allowance(thread)))
		return false;
	return pts_ring_has_room(thread, PTS_RING_MARGIN);
}

static void open_in(struct pts_thread *thread, uint64_t window)
{
	uint64_t until = thread->limit - MIN(thread->limit, PTS_RING_MARGIN);

	if (pts_process.trace_mode == PTS_TRACE_AUTO)
		until = MIN(until, thread->allowed);
	thread->shut_in = PTS_NO_WINDOW;
	/* Either we see an order that has come meanwhile, or the agent clears this after us. */
	__atomic_store_n(&thread->shared->open_until, until, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&pts_process.header->window, __ATOMIC_SEQ_CST) != window)
		PTS_STORE(thread->shared->open_until, 0);
}

uint64_t pts_window_admit(struct pts_thread *thread, enum pts_admission admission)
{
	uint64_t window = heed_agent();

	if (!may_trace(thread, admission, window)) {
		skip_in(thread, window);
		return 0;
	}
	uint64_t now = pts_stamp();

	if (thread->shared->polls)
		pts_window_end_polls(thread, now);
	if (thread->shared->gap || PTS_LOAD(pts_process.skipped))
		end_gap(thread, now);
	open_in(thread, window);
	return now;
}

void pts_window_leave(struct pts_thread *thread)
{
	if (thread->shared->polls)
		pts_window_end_polls(thread, pts_stamp());
	if (!thread->shared->gap || !pts_ring_has_room(thread, PTS_RING_MARGIN))
		return;
	/* Outside MPI this thread may not look at the requests, so the next call ends the gap
	 * again. */
	uint64_t now = pts_stamp();

	add_summary(thread, (struct pts_shared_event){ .start = now,
						       .end = now,
						       .bytes = thread->shared->gap,
						       .op = PTS_OP_GAP,
						       .flags = thread->shared->gap_flags });
	PTS_STORE(thread->shared->gap, 0);
	PTS_STORE(pts_process.skipped, true);
	thread->shut_in = PTS_NO_WINDOW;
}
