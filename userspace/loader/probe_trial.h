/* Probes a function of the loader itself, to learn whether that works and what it costs. */
#ifndef PTS_LOADER_PROBE_TRIAL_H
#define PTS_LOADER_PROBE_TRIAL_H

#include "loader/uprobes.h"

/* Borrows a slot of the map, which must be unused. Takes about 2 ms. Returns 0 or -errno. */
PTS_MUST_CHECK int pts_probe_trial(struct pts_uprobe_program program, int slots,
				   struct pts_probe_prices *out);

#endif
