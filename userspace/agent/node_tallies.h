/* Gathers the BPF programs' sums about the node, and logs them. */
#ifndef PTS_AGENT_NODE_TALLIES_H
#define PTS_AGENT_NODE_TALLIES_H

#include "agent/processes.h"
#include "loader/protocol.h"

/* All zeros but for since is an empty one. */
struct pts_node_tallies {
	int64_t since;
	struct pts_table sums;
};

/* False without memory. */
bool pts_node_tallies_add(struct pts_node_tallies *tallies, const struct pts_processes *processes,
			  const struct pts_loader_tallies *taken);
/* Leaves it empty. */
void pts_node_tallies_log(struct pts_node_tallies *tallies, struct pts_writer *writer);
void pts_node_tallies_release(struct pts_node_tallies *tallies);

#endif
