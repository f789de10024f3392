#include "mpi-shim/core/ring.h"

#include <poll.h>
#include <sys/param.h>

#include "mpi-shim/errno_guard.h"

#define EVENTS_PER_LOOK 256
#define PAUSE_NS (PTS_NS_PER_MS / 5)
/*
 * An agent that has not drained for this long is dead, stopped, or stuck in a file system. Pauses
 * are counted, since the clock runs on while a whole job is suspended.
 */
#define SILENCE_NS (4 * PTS_NS_PER_S)

/* 1 more than the agent's count of drains when we gave up on it. It may yet come back. */
static uint64_t gave_up_at;

/* Once for each tail, so that a full ring costs no system call. */
static void ask_for_drain(struct pts_thread *thread, uint64_t tail)
{
	if (thread->asked_at == tail + 1)
		return;
	PTS_KEEP_ERRNO;

	thread->asked_at = tail + 1;
	if (pts_descriptor_is_ours(&pts_process.link))
		send(pts_process.link.fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* False if the agent is gone. */
static bool await_drain(const struct pts_thread *thread, uint64_t tail, uint64_t drains)
{
	PTS_KEEP_ERRNO;
	const struct timespec pause = { .tv_nsec = PAUSE_NS };

	for (int64_t waited = 0; PTS_LOAD(thread->shared->tail) == tail; waited += PAUSE_NS) {
		bool linked = pts_descriptor_is_ours(&pts_process.link);
		struct pollfd hangup = { .fd = linked ? pts_process.link.fd : -1 };

		if (ppoll(&hangup, 1, &pause, NULL) > 0 && (hangup.revents & POLLHUP))
			return false;
		if (waited > SILENCE_NS)
			return PTS_LOAD(pts_process.header->drains) != drains;
	}
	return true;
}

bool pts_ring_make_room(struct pts_thread *thread, unsigned events)
{
	for (;;) {
		/* Acquires, so that the agent has read the events that we now overwrite. */
		uint64_t tail = PTS_ACQUIRE(thread->shared->tail);
		uint64_t wanted = thread->head + events, half = thread->capacity / 2;

		if (wanted <= tail + half) {
			thread->limit = tail + half;
			return true;
		}
		ask_for_drain(thread, tail);
		uint64_t last = tail + thread->capacity - PTS_RING_RESERVE;

		if (wanted <= last) {
			/* Look again soon: the tail may have moved. */
			thread->limit = MIN(wanted + EVENTS_PER_LOOK, last);
			return true;
		}
		if (pts_process.trace_mode != PTS_TRACE_ALL)
			return false;
		uint64_t drains = PTS_LOAD(pts_process.header->drains);

		if (PTS_LOAD(gave_up_at) == drains + 1)
			return false;
		int64_t start = pts_clock_ns(CLOCK_MONOTONIC);

		if (!await_drain(thread, tail, drains))
			PTS_STORE(gave_up_at, drains + 1);
		PTS_ADD(thread->shared->stalled_ns, pts_clock_ns(CLOCK_MONOTONIC) - start);
	}
}
