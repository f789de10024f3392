/* One probe in one file of one process: turns what the kernel has counted into rows. */
#ifndef PTS_AGENT_PROBE_TALLIES_H
#define PTS_AGENT_PROBE_TALLIES_H

#include "agent/probe_loader.h"
#include "agent/probe_plans.h"
#include "agent/processes.h"

struct pts_probe_tally {
	struct pts_process *process;
	const struct pts_probe_plan *plan;
	volatile struct pts_probe_slot *slot;
	uint32_t id, mark;
	/* The process may have made calls before. That is logged with the first call, so that it
	 * can be taken back for one that turns out not to have started yet. */
	bool is_late;
	/* What follows is private. */
	struct pts_probe_bucket logged[PTS_PROBE_BUCKETS];
	int64_t billed_ns;
	uint64_t billed_entries;
};

/* What the process has done since it was last asked. */
struct pts_probe_use {
	int64_t cost_ns, calls;
};

/* Needs all but the mark. Names the probe in the log, and starts it. */
void pts_probe_tally_open(struct pts_probe_tally *tally, struct pts_object *object);
/* Logs that calls may be missing. */
void pts_probe_tally_log_gap(struct pts_probe_tally *tally);
struct pts_probe_use pts_probe_tally_bill(struct pts_probe_tally *tally,
					  struct pts_probe_prices prices);
void pts_probe_tally_log(struct pts_probe_tally *tally);
/* clock_offset is what the log's clock is ahead of the kernel's. */
void pts_probe_tally_log_visit(const struct pts_probe_tally *tally,
			       const struct pts_probe_visit *visit, int64_t clock_offset);
/* Once it has stopped counting: logs the rest, with the calls that have not ended. */
void pts_probe_tally_close(struct pts_probe_tally *tally);

#endif
