/* Waits for the agents of other nodes, which outlive the launcher by a moment. */
#ifndef PTS_RECORDING_ENDS_H
#define PTS_RECORDING_ENDS_H

#include <stdint.h>

/*
 * Returns when each node log in the folder has its end marker or has stopped growing, or after
 * timeout_ns. The merge tells of the logs that have none.
 */
void pts_await_log_ends(const char *folder, int64_t timeout_ns);

#endif
