#ifndef PTS_AGENT_INTERRUPT_COST_H
#define PTS_AGENT_INTERRUPT_COST_H

#include <stdint.h>

/*
 * What a timer interrupt takes from a running thread: about 1 us on bare metal, and ten times that
 * under a hypervisor. No program can time its own interrupt, so this spins for 2.5 ms and measures
 * the gaps that a timer leaves.
 */
int64_t pts_interrupt_cost_ns(void);

#endif
