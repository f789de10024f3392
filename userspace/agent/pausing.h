/* Pauses and resumes the node's recording: by order, or by --delay and --duration. */
#ifndef PTS_AGENT_PAUSING_H
#define PTS_AGENT_PAUSING_H

#include "agent/settings.h"
#include "agent/steering.h"

struct pts_pausing {
	const char *folder;
	int64_t job_start; /* On CLOCK_REALTIME. */
	int64_t ask_until; /* While it is only a guess, the job log is tried until then. */
	int64_t resume_after_ns, pause_after_ns; /* Since then; 0 if that is not to come. */
	int64_t frozen_ns;			 /* It does not count toward them. */
};

/* Before any process is followed. */
void pts_pausing_start(struct pts_recorder *recorder, const struct pts_settings *settings);
/* After the orders have been looked for. Lowers *timeout_ms if something is due sooner. */
void pts_pausing_tick(struct pts_recorder *recorder, int *timeout_ms);
pts_action pts_pause, pts_resume;

#endif
