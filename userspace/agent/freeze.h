/* Stops the node's ranks on order, and sees to it that they go on. Only for the main thread. */
#ifndef PTS_AGENT_FREEZE_H
#define PTS_AGENT_FREEZE_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros is a node that runs. */
struct pts_freeze {
	int64_t since;	   /* On CLOCK_MONOTONIC; 0 unless it is frozen. */
	int64_t thawed_at; /* The end of the latest freeze, or 0. */
};

/* Ask with &recorder->freeze. The ranks of a frozen node neither run nor hang. */
static inline bool pts_is_frozen(const struct pts_freeze *freeze)
{
	return freeze->since;
}

#endif
