/* Turns the regions and counters that the shim leaves in shared memory into rows of the log. */
#ifndef PTS_AGENT_MARKER_READER_H
#define PTS_AGENT_MARKER_READER_H

#include "agent/settings.h"
#include "agent/timebase.h"
#include "mpi-shim/markers/shared.h"

struct pts_marker_reader;
struct pts_process;

/* Instants are on the log's clock, unless they say otherwise. */
struct pts_marker_context {
	struct pts_process *process;
	struct pts_timebase *timebase;
	const struct pts_settings *settings;
	int64_t joined; /* On CLOCK_REALTIME. */
};

/* Does not take memory_fd. The process can scribble on the memory, so nothing in it is trusted. */
PTS_MUST_CHECK int pts_marker_reader_open(int memory_fd, const struct pts_marker_context *context,
					  struct pts_marker_reader **out, struct pts_err *err);
void pts_marker_reader_free(struct pts_marker_reader *reader); /* Accepts NULL. */

/* Logs new names and visits, and renews the allowance of visits as of realtime. */
void pts_marker_reader_drain(struct pts_marker_reader *reader, int64_t realtime);
/* The same, and logs the totals, the counters, and a piece of each visit that is open. */
void pts_marker_reader_flush(struct pts_marker_reader *reader, int64_t realtime, int64_t now);
/* The same for a process that has ended, which is the end of its open visits. */
void pts_marker_reader_finish(struct pts_marker_reader *reader, int64_t realtime, int64_t end);

/* Stops the time of the process's regions, or lets it go on. Accepts NULL. */
void pts_marker_reader_hold(struct pts_marker_reader *reader, enum pts_marker_hold hold,
			    bool holds);
/* Leaves so much time out of the age by which visits are allowed. Accepts NULL. */
void pts_marker_reader_postpone(struct pts_marker_reader *reader, int64_t ns);
/* What the calls have cost since this was last asked. */
int64_t pts_marker_reader_take_cost_ns(struct pts_marker_reader *reader);
/* False while a ring may fill before the next calm drain. Accepts NULL. */
bool pts_marker_reader_can_wait(const struct pts_marker_reader *reader);

#endif
