/* The launcher's side of the agent on its own node. */
#ifndef PTS_AGENT_CLIENT_H
#define PTS_AGENT_CLIENT_H

#include <sys/types.h>

#include "base/error.h"

/* Needs the exported settings. Gives the caller the socket that the agent reports on. */
PTS_MUST_CHECK int pts_agent_start(int *reports, struct pts_err *err);
/* Returns once the agent records the process. */
PTS_MUST_CHECK int pts_agent_follow(const char *job, pid_t pid, struct pts_err *err);
/* Waits up to a second for the agent to write what it has: it may be killed once we have gone. */
void pts_agent_take_leave(const char *job);
/* Waits for the agent to close its log. Fails if it died, gave up, or is still at work. */
PTS_MUST_CHECK int pts_agent_wait(int reports, struct pts_err *err);

#endif
