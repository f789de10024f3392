/* Starts the agent of a node that has none, from inside a process of the job. */
#ifndef PTS_SHIM_SUMMON_H
#define PTS_SHIM_SUMMON_H

#include <stdbool.h>

#define PTS_SUMMONED_ARGUMENT "--summoned"

/*
 * Starts program, unless another process is doing so or has done so. True if it is worth trying
 * to connect again. The caller gets no SIGCHLD and keeps no child. Changes errno.
 */
bool pts_summon_agent(const char *job, const char *program);

#endif
