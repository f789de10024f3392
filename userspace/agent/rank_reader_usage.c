/* What the shim has cost a rank, and how many events it may still write. */
#include "agent/rank_reader_state.h"

#define PS_PER_NS 1000.0
/* Bounds what a rank's stray writes can make of a sum: 36 years, in ns. */
#define LARGEST_SUM (INT64_C(1) << 60)

static int64_t bounded(double sum)
{
	return sum < (double)LARGEST_SUM ? (int64_t)sum : LARGEST_SUM;
}

struct pts_rank_usage pts_rank_reader_usage(const struct pts_rank_reader *reader)
{
	struct pts_shared_costs costs = { 0 };
	double picoseconds = 0, events = 0, stalled_ns = 0;
	uint64_t longest_ring = 0;

	if (reader->initialized)
		costs = reader->header->costs;
	PTS_EACH(counter, &reader->counters)
		picoseconds += (double)PTS_LOAD(counter->shared->totals.calls) *
			       (counter->shared->polls ? costs.poll : costs.call);
	PTS_EACH(ring, &reader->rings) {
		picoseconds += (double)PTS_LOAD(ring->shared->requests) * costs.request;
		stalled_ns += (double)PTS_LOAD(ring->shared->stalled_ns);
		events += (double)ring->tail;
		if (ring->capacity > longest_ring)
			longest_ring = ring->capacity;
	}
	return (struct pts_rank_usage){
		.events = bounded(events),
		.cost_ns = bounded((picoseconds + events * costs.event) / PS_PER_NS + stalled_ns),
		.stalled_ns = bounded(stalled_ns),
		.event_ns = costs.event / PS_PER_NS,
		.ring_events = (int64_t)longest_ring,
	};
}

void pts_rank_reader_grant(struct pts_rank_reader *reader, uint64_t allowance, uint64_t window)
{
	PTS_STORE(reader->header->allowance, allowance);
	reader->window = window;
	PTS_PUBLISH(reader->header->window, window + reader->orders);
}
