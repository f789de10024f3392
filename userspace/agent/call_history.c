#include "agent/call_history.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "mpi-shim/state.h"

struct call {
	int64_t from, to;
	int64_t covered_before;
	uint32_t site;
};

struct thread {
	PTS_ARRAY(struct call) calls; /* Ascending, and none overlapping. */
	int64_t covered_ns;
	uint32_t state;
	bool is_open; /* The state is that of a timed call that has not returned. */
	int64_t entered;
};

static struct thread *obtain(struct pts_call_history *history, uint32_t tid)
{
	return pts_table_obtain(&history->threads, &tid, sizeof(tid), sizeof(struct thread), NULL);
}

void pts_call_history_peek(struct pts_call_history *history, uint32_t tid, uint32_t state,
			   int64_t entered)
{
	struct thread *thread = obtain(history, tid);

	if (!thread)
		return;
	thread->state = state;
	thread->is_open = state & PTS_STATE_TIMED;
	thread->entered = entered;
}

void pts_call_history_add(struct pts_call_history *history, uint32_t tid, uint32_t site,
			  int64_t from, int64_t to)
{
	struct thread *thread = obtain(history, tid);

	if (!thread)
		return;
	if (from <= thread->entered && thread->entered <= to)
		thread->is_open = false;
	/* A call takes the place of those that its callbacks made. */
	while (thread->calls.count && thread->calls.items[thread->calls.count - 1].from >= from)
		thread->covered_ns = thread->calls.items[--thread->calls.count].covered_before;
	struct call *call = PTS_PUSH(&thread->calls);

	if (call)
		*call = (struct call){ from, to, thread->covered_ns, site };
	thread->covered_ns += to - from;
}

static size_t first_ending_after(const struct thread *thread, int64_t time)
{
	size_t low = 0, high = thread->calls.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (thread->calls.items[middle].to <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct pts_call_moment among_returned(const struct thread *thread, int64_t time)
{
	size_t index = first_ending_after(thread, time);

	if (index == thread->calls.count)
		return (struct pts_call_moment){ .covered_ns = thread->covered_ns };
	const struct call *call = &thread->calls.items[index];

	if (time < call->from)
		return (struct pts_call_moment){ .covered_ns = call->covered_before };
	return (struct pts_call_moment){ call->site | PTS_STATE_TIMED, call->from,
					 call->covered_before + time - call->from };
}

struct pts_call_moment pts_call_history_at(const struct pts_call_history *history, uint32_t tid,
					   int64_t time)
{
	const struct thread *thread = pts_table_find(&history->threads, &tid, sizeof(tid));

	if (!thread)
		return (struct pts_call_moment){ 0 };
	bool in_open_call = thread->is_open && time >= thread->entered;
	struct pts_call_moment moment =
		among_returned(thread, in_open_call ? thread->entered : time);

	if (in_open_call)
		moment = (struct pts_call_moment){ thread->state, thread->entered,
						   moment.covered_ns + time - thread->entered };
	moment.calls_mpi = true;
	moment.latest_state = thread->state;
	return moment;
}

void pts_call_history_forget_before(struct pts_call_history *history, int64_t time)
{
	PTS_TABLE_EACH(struct thread, thread, &history->threads) {
		size_t old = first_ending_after(thread, time);

		if (!old)
			continue;
		thread->calls.count -= old;
		memmove(thread->calls.items, thread->calls.items + old,
			thread->calls.count * sizeof(struct call));
	}
}

void pts_call_history_release(struct pts_call_history *history)
{
	PTS_TABLE_EACH(struct thread, thread, &history->threads)
		free(thread->calls.items);
	pts_table_clear(&history->threads);
}
