/* Logs the rank that a launcher has given a process, for when the shim sees none of its MPI. */
#ifndef PTS_AGENT_LAUNCHED_H
#define PTS_AGENT_LAUNCHED_H

#include "agent/processes.h"

/* Looks at the living processes that have started or exec'd since the last call. */
void pts_launched_identify(struct pts_processes *all);

#endif
