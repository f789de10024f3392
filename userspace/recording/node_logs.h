/* The node logs of a recording in the making, as its launcher sees them. */
#ifndef PTS_RECORDING_NODE_LOGS_H
#define PTS_RECORDING_NODE_LOGS_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Gives the caller their names, each ended by a NUL; or NULL and a size of 0. */
char *pts_node_logs_list(const char *folder, size_t *size);
/*
 * The agents of other nodes can outlive the launcher by a moment. Returns when each log has its end
 * marker or has stopped growing, or after timeout_ns. Fails if a log has none.
 */
int pts_node_logs_await(const char *folder, int64_t timeout_ns, struct pts_err *err);

#endif
