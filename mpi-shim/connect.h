/* The process's end of the link to its node's agent. These functions change errno. */
#ifndef PTS_SHIM_CONNECT_H
#define PTS_SHIM_CONNECT_H

#include "mpi-shim/descriptor.h"
#include "mpi-shim/link.h"

/* Hands the shared memory over and waits for the answer. False if no agent takes it. */
bool pts_connect_rank(int memory_fd, struct pts_descriptor *link, struct pts_welcome *welcome);
/* The same for the memory of regions and counters, which needs no lasting link. */
bool pts_connect_markers(int memory_fd, struct pts_welcome *welcome);
/* Has the agent follow this process, which a launcher has started. */
bool pts_connect_started(void);
/* Waits up to a second for the agent to write what it has of this process. Safe in a handler. */
void pts_connect_leaving(void);
/* Tells the agent, if there is one, why this process is not recorded. */
__attribute__((format(printf, 1, 2))) void pts_connect_note(const char *format, ...);
/* Waits until the agent has set its probes in this process. */
void pts_connect_loaded(void);

#endif
