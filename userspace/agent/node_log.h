/* This node's log: its creation, and the rows that are about the node as a whole. */
#ifndef PTS_AGENT_NODE_LOG_H
#define PTS_AGENT_NODE_LOG_H

#include <limits.h>

#include "base/lock.h"
#include "base/table.h"
#include "recording/writer.h"

struct pts_node_log {
	struct pts_writer *writer;
	char name[HOST_NAME_MAX + 16];		   /* In its file's name: "host", or "host+2". */
	pthread_mutex_t lock;			   /* For the notes and the shortfall. */
	struct pts_table notes;			   /* Those already written. */
	_Atomic int64_t lost_samples, lost_events; /* Since the last tick. */
	const char *shortfall;
	bool lacks_off_cpu; /* For the node's row. */
};

PTS_MUST_CHECK int pts_node_log_create(struct pts_node_log *log, const char *folder,
				       const char *sampler, int rate_hz, struct pts_err *err);
void pts_node_log_release(struct pts_node_log *log);

/* Tells the user something, once however often it happens. Any thread may, and may fall short. */
PTS_PRINTF(2, 3) void pts_node_log_note(struct pts_node_log *log, const char *format, ...);
/* Notes, with a string literal, that the recording goes on but is incomplete. */
void pts_node_log_fall_short(struct pts_node_log *log, const char *why);
/* Writes all rows so far. last marks the log as ended in good order, and fails for a shortfall. */
PTS_MUST_CHECK int pts_node_log_flush(struct pts_node_log *log, bool last, struct pts_err *err);

#endif
