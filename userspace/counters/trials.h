/* Tries a plan's events of threads on the caller, to learn what no table tells. */
#ifndef PTS_COUNTERS_TRIALS_H
#define PTS_COUNTERS_TRIALS_H

#include "counters/plan.h"

/* Whether all have a counter at once, beside the kernel's watchdog and under a hypervisor too. */
bool pts_trials_fit_at_once(const struct pts_plan *plan);
/* What it takes to stop and start them all, as the kernel must when a thread leaves its CPU. */
int64_t pts_trials_switch_ns(const struct pts_plan *plan);

#endif
