/*
 * What an interrupt takes from a running thread: ten times more under a hypervisor than without.
 * No program can time its own, so each of these spins for 2.5 ms and measures the gaps.
 */
#ifndef PTS_AGENT_INTERRUPT_COST_H
#define PTS_AGENT_INTERRUPT_COST_H

#include <linux/perf_event.h>
#include <stdint.h>

/* That of a timer, with nothing to do. */
int64_t pts_interrupt_cost_ns(void);
/* That of a clock event with its sample. 0 if the kernel refuses it. */
int64_t pts_interrupt_cost_of_sample_ns(struct perf_event_attr event);

#endif
