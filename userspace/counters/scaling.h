/* From the totals of a perf event to what it counted in between, had it counted all the time. */
#ifndef PTS_COUNTERS_SCALING_H
#define PTS_COUNTERS_SCALING_H

#include <math.h>

#include "recording/records.h"

/* As the kernel gives them. An event that shares a counter runs for less than it is enabled. */
struct pts_event_totals {
	uint64_t value, enabled_ns, running_ns;
};

/*
 * Adds to the row what happened from *charged until now, and moves *charged there. An event that
 * has not run is left as it is, so that its next turn makes up for the time.
 */
static inline void pts_scaling_charge(struct pts_counted_row *row, size_t index,
				      struct pts_event_totals *charged, struct pts_event_totals now)
{
	if (now.running_ns <= charged->running_ns || now.value < charged->value)
		return;
	uint64_t running = now.running_ns - charged->running_ns;
	uint64_t enabled = now.enabled_ns - charged->enabled_ns, value = now.value - charged->value;

	if (running < enabled) {
		value = llround((double)value * (double)enabled / (double)running);
		row->scaled |= 1 << index;
	}
	row->known |= 1 << index;
	row->values[index] += (int64_t)value;
	*charged = now;
}

#endif
