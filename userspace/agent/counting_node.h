/* Events that are counted for the node as a whole, as those of a memory controller are. */
#ifndef PTS_AGENT_COUNTING_NODE_H
#define PTS_AGENT_COUNTING_NODE_H

#include "agent/node_log.h"
#include "base/array.h"
#include "counters/plan.h"
#include "counters/scaling.h"

struct pts_node_event {
	int fd;
	size_t index; /* In the plan. */
	struct pts_event_totals charged;
};

/* All zeros is an empty one. */
struct pts_counting_node {
	PTS_ARRAY(struct pts_node_event) events; /* One for each event and CPU. */
	int64_t logged_at;
};

/* An event that cannot be opened on all its CPUs is left out, with a note. */
void pts_counting_node_open(struct pts_counting_node *node, const struct pts_plan *plan,
			    struct pts_node_log *log);
void pts_counting_node_log(struct pts_counting_node *node, struct pts_writer *writer);
void pts_counting_node_release(struct pts_counting_node *node);

#endif
