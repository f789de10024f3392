/* The node's cores and caches, and where processes may run, from hwloc. */
#ifndef PTS_AGENT_TOPOLOGY_H
#define PTS_AGENT_TOPOLOGY_H

#include <sys/types.h>

#include "agent/series.h"

struct pts_topology;

/* Discovery reads thousands of files on a large node, so a thread does it. NULL without memory. */
struct pts_topology *pts_topology_start(struct pts_series_set *series);
void pts_topology_free(struct pts_topology *topology); /* Accepts NULL. */

/* Logs the CPUs, once they are known. Returns how many NUMA nodes there are, or 0 until then. */
int pts_topology_log(struct pts_topology *topology, bool wait);
/* Logs where the process's first thread may run, unless that is unknown or as in *last_hash. */
void pts_topology_log_binding(struct pts_topology *topology, uint32_t process, pid_t pid,
			      uint64_t *last_hash);

#endif
