/* Makes a sample that fell in the kernel's handling of a probe fit for unwinding. */
#ifndef PTS_AGENT_PROBE_TRAPS_H
#define PTS_AGENT_PROBE_TRAPS_H

#include "agent/stacks.h"

/* For a sample of a process that has had breakpoints. */
void pts_probe_traps_mend(struct pts_sample *sample);

#endif
