#include "agent/call_history.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "mpi-shim/state.h"

#define POLL_RETURN_NS 50000

struct entry {
	struct pts_traced_call call;
	struct pts_traced_time before;
};

struct thread {
	PTS_ARRAY(struct entry) calls; /* Ascending, and none overlapping. */
	struct pts_traced_time total;
	struct pts_traced_call open;
	uint32_t untimed_state, state_in_polls;
};

static struct thread *obtain(struct pts_call_history *history, uint32_t tid)
{
	return pts_table_obtain(&history->threads, &tid, sizeof(tid), sizeof(struct thread), NULL);
}

static bool is_polls(const struct pts_traced_call *call)
{
	return call->state && !(call->state & PTS_STATE_TIMED);
}

static struct pts_call_moment inside(const struct entry *entry, int64_t time)
{
	struct pts_call_moment moment = { .in_polls = is_polls(&entry->call),
					  .since = entry->call.from,
					  .before = entry->before };

	moment.state = moment.in_polls ? 0 : entry->call.state;
	*(moment.in_polls ? &moment.before.polls_ns : &moment.before.timed_ns) +=
		time - entry->call.from;
	return moment;
}

void pts_call_history_peek(struct pts_call_history *history, uint32_t tid, uint32_t state,
			   struct pts_traced_call open)
{
	struct thread *thread = obtain(history, tid);

	if (!thread)
		return;
	thread->open = open;
	thread->untimed_state = open.state ? 0 : state;
	if (is_polls(&open))
		thread->state_in_polls = state;
}

void pts_call_history_see_in_polls(struct pts_call_history *history, uint32_t tid, uint32_t state)
{
	struct thread *thread = obtain(history, tid);

	if (thread && !(state & PTS_STATE_TIMED))
		thread->state_in_polls = state;
}

void pts_call_history_add(struct pts_call_history *history, uint32_t tid,
			  struct pts_traced_call call)
{
	struct thread *thread = obtain(history, tid);

	if (!thread)
		return;
	if (call.from <= thread->open.from && thread->open.from < call.to)
		thread->open.state = 0;
	/* A call takes the place of those that its callbacks made. */
	while (thread->calls.count &&
	       thread->calls.items[thread->calls.count - 1].call.from >= call.from)
		thread->total = thread->calls.items[--thread->calls.count].before;
	const struct entry entry = { call, thread->total };
	struct entry *place = PTS_PUSH(&thread->calls);

	if (place)
		*place = entry;
	thread->total = inside(&entry, call.to).before;
}

static size_t first_ending_after(const struct thread *thread, int64_t time)
{
	size_t low = 0, high = thread->calls.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (thread->calls.items[middle].call.to <= time)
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
		return (struct pts_call_moment){ .before = thread->total };
	const struct entry *entry = &thread->calls.items[index];

	return time < entry->call.from ? (struct pts_call_moment){ .before = entry->before }
				       : inside(entry, time);
}

struct pts_call_moment pts_call_history_at(const struct pts_call_history *history, uint32_t tid,
					   int64_t time)
{
	const struct thread *thread = pts_table_find(&history->threads, &tid, sizeof(tid));

	if (!thread)
		return (struct pts_call_moment){ 0 };
	bool in_open_call = thread->open.state && time >= thread->open.from;
	struct pts_call_moment moment =
		among_returned(thread, in_open_call ? thread->open.from : time);

	if (in_open_call)
		moment = inside(&(struct entry){ thread->open, moment.before }, time);
	moment.calls_mpi = true;
	moment.untimed_state = thread->untimed_state;
	moment.state_in_polls = thread->state_in_polls;
	return moment;
}

uint32_t pts_call_history_poll_after(const struct pts_call_history *history, uint32_t tid,
				     int64_t time)
{
	const struct thread *thread = pts_table_find(&history->threads, &tid, sizeof(tid));

	if (!thread)
		return 0;
	size_t index = first_ending_after(thread, time);
	const struct pts_traced_call *next =
		index < thread->calls.count ? &thread->calls.items[index].call : &thread->open;

	return is_polls(next) && next->from >= time && next->from - time < POLL_RETURN_NS
		       ? next->state
		       : 0;
}

void pts_call_history_forget_before(struct pts_call_history *history, int64_t time)
{
	PTS_TABLE_EACH(struct thread, thread, &history->threads) {
		size_t old = first_ending_after(thread, time);

		if (!old)
			continue;
		thread->calls.count -= old;
		memmove(thread->calls.items, thread->calls.items + old,
			thread->calls.count * sizeof(struct entry));
	}
}

void pts_call_history_forget_threads(struct pts_call_history *history,
				     const struct pts_table *living)
{
	PTS_TABLE_EACH(struct thread, thread, &history->threads) {
		if (thread->calls.count ||
		    pts_table_find(living, pts_table_key(thread), sizeof(uint32_t)))
			continue;
		free(thread->calls.items);
		pts_table_remove(&history->threads, thread);
	}
}

void pts_call_history_release(struct pts_call_history *history)
{
	PTS_TABLE_EACH(struct thread, thread, &history->threads)
		free(thread->calls.items);
	pts_table_clear(&history->threads);
}
