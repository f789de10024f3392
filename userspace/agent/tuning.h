/* Changes the sampling rate and the mode of tracing of a running job. */
#ifndef PTS_AGENT_TUNING_H
#define PTS_AGENT_TUNING_H

#include "agent/processes.h"
#include "agent/steering.h"
#include "recording/records.h"

/* All zeros is a job that runs as it was started. */
struct pts_tuning {
	int rate_hz;
	bool has_changed_trace;
};

pts_action pts_set_rate, pts_set_trace;
/* Passes the orders that are in force, a pause included, on to a rank that has just joined. */
void pts_tuning_brief(const struct pts_recorder *recorder, struct pts_process *process);
/* realtime is when the change was due, which is the same on all nodes. */
void pts_log_change(struct pts_node_log *log, enum pts_change_kind what, int64_t value,
		    int64_t realtime);

#endif
