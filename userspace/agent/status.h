/* Writes the node's status file, from what the agent has in hand. For the main thread. */
#ifndef PTS_AGENT_STATUS_H
#define PTS_AGENT_STATUS_H

#include "control/status.h"

struct pts_recorder;

/* All zeros is a new one. */
struct pts_status_writer {
	struct pts_table watched; /* By the process's number. Ranks stay when they have ended. */
	int64_t sequence, written;
	bool has_had_ranks;
	double idle_s, trend_s;
	float trend[PTS_NODE_FIGURES];
};

/* After a drain, about once a second. A failure leaves the file as it was. */
void pts_status_update(struct pts_recorder *recorder);
void pts_status_writer_release(struct pts_status_writer *writer);

#endif
