/* Decides how thin a node's record is, from the job's age and what the log has taken so far. */
#ifndef PTS_AGENT_GOVERNOR_H
#define PTS_AGENT_GOVERNOR_H

#include "agent/ration.h"
#include "agent/settings.h"
#include "recording/writer.h"

/* Instants are in ns on CLOCK_REALTIME. */
struct pts_governor {
	struct pts_settings settings;
	struct pts_thinning samples; /* Also scales the pools of time off the CPU. */
	struct pts_thinning flushes; /* Its factor is the seconds between two. */
	int64_t flushed;	     /* The latest that was due. */
};

void pts_governor_init(struct pts_governor *governor, const struct pts_settings *settings,
		       int64_t now);
/* Before each drain. */
void pts_governor_advance(struct pts_governor *governor, int64_t now);
bool pts_governor_flush_is_due(const struct pts_governor *governor, int64_t now);
/* After any flush. ranks is the most that the node has had. */
void pts_governor_review(struct pts_governor *governor, const struct pts_writer *log, int ranks,
			 int64_t now);

/* What an event has taken in the log on average, or 0 before there are enough to tell. */
double pts_governor_event_bytes(const struct pts_writer *log);

#endif
