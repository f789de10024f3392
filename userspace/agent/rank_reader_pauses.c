/* The agent's orders to a rank, and the pauses that the rank makes itself by MPI_Pcontrol. */
#include <sys/param.h>

#include "agent/rank_reader_state.h"
#include "base/clock.h"

/* A thread whose window is shut watches the header's, and any other its own open_until. */
static void call_attention(struct pts_rank_reader *reader)
{
	__atomic_store_n(&reader->header->window, reader->window + ++reader->orders,
			 __ATOMIC_SEQ_CST);
	pts_rank_reader_scan(reader);
	PTS_EACH(ring, &reader->rings)
		PTS_STORE(ring->shared->open_until, 0);
}

void pts_rank_reader_order_trace(struct pts_rank_reader *reader, uint32_t mode)
{
	PTS_STORE(reader->header->trace_order, mode + 1);
	call_attention(reader);
}

void pts_rank_reader_order_pause(struct pts_rank_reader *reader, bool is_paused)
{
	PTS_STORE(reader->header->paused, is_paused);
	call_attention(reader);
}

void pts_rank_reader_allow_switches(struct pts_rank_reader *reader, uint64_t allowance)
{
	reader->switches.allowance = allowance;
}

uint64_t pts_rank_reader_switches_address(const struct pts_rank_reader *reader)
{
	return PTS_LOAD(reader->header->switches_address);
}

static void log_switch(struct pts_rank_reader *reader, bool is_on, int64_t time)
{
	const struct pts_rank_context *context = &reader->context;

	pts_pauses_set(context->pauses, !is_on, time, context->writer, context->process);
}

/* A lasting span may be the long one after a flurry. Its samples up to the last drain are gone. */
static void take_unlisted_span(struct pts_rank_reader *reader, uint64_t since)
{
	if (!since || since == PTS_SWITCH_TAKEN ||
	    reader->switches.tail + reader->switches.taken >=
		    PTS_FIRST_SWITCHES + reader->switches.allowance ||
	    !__atomic_compare_exchange_n(&reader->switches.shared->unlisted_since, &since,
					 PTS_SWITCH_TAKEN, false, __ATOMIC_ACQ_REL,
					 __ATOMIC_ACQUIRE))
		return;
	int64_t time = pts_rank_reader_time(reader, since);

	reader->switches.taken++;
	log_switch(reader, true, MAX(time, reader->switches.drained_at));
}

void pts_rank_reader_drain_switches(struct pts_rank_reader *reader)
{
	struct pts_shared_switches *shared = reader->switches.shared;
	/* In this order, so that the list is complete up to the span. */
	uint64_t since = PTS_ACQUIRE(shared->unlisted_since), head = PTS_ACQUIRE(shared->head);

	if (head - reader->switches.tail > PTS_SWITCH_RING) {
		pts_rank_reader_damaged(reader);
		reader->switches.tail = head;
	}
	while (reader->switches.tail != head) {
		size_t slot = reader->switches.tail++ % PTS_SWITCH_RING;
		uint64_t stamp = PTS_LOAD(shared->stamps[slot]);

		log_switch(reader, stamp % 2, pts_rank_reader_time(reader, stamp));
	}
	PTS_PUBLISH(shared->tail, head);
	take_unlisted_span(reader, since);
	reader->switches.drained_at = pts_clock_ns(CLOCK_MONOTONIC);
	PTS_STORE(shared->allowance, reader->switches.allowance - MIN(reader->switches.taken,
								      reader->switches.allowance));
	if (PTS_LOAD(shared->unlisted))
		pts_rank_reader_note_once(
			reader, &reader->switches.told_unlisted,
			"MPI_Pcontrol switched too often to log each time, so times cover only "
			"some of the spans with recording on, while calls and bytes cover all; "
			"switch around longer phases.");
}
