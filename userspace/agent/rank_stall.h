/* Notices that a rank stands still, and tells what it waits for. docs/hangs.md has the whole. */
#ifndef PTS_AGENT_RANK_STALL_H
#define PTS_AGENT_RANK_STALL_H

#include "agent/rank_reader.h"
#include "recording/stall.h"

/*
 * The rank's wait as of its last drain, which is valid until the next. NULL before MPI_Init has
 * returned. It has facts once the rank has stood still for a second.
 */
const struct pts_stall *pts_rank_reader_stall(const struct pts_rank_reader *reader);

/* After each drain. threads are those that the process has now. Stopped time is no waiting. */
void pts_rank_reader_watch(struct pts_rank_reader *reader, int64_t now, size_t threads,
			   bool is_stopped);
/* True if it has stood still for so long that the log should tell, and does not yet. */
bool pts_rank_reader_has_news(const struct pts_rank_reader *reader);

enum pts_stall_occasion {
	PTS_STALL_AT_FLUSH, /* Logs only a long one, and its end. */
	PTS_STALL_ON_REQUEST,
	PTS_STALL_AT_END
};

void pts_rank_reader_log_stall(struct pts_rank_reader *reader, int64_t now,
			       enum pts_stall_occasion occasion);

/* The site of the call that a thread is in at this instant, or 0. */
uint32_t pts_rank_reader_site_of(struct pts_rank_reader *reader, uint32_t tid);

#endif
