/* The action "stacks": logs where each rank is. It sends no signal, and stops no thread. */
#ifndef PTS_AGENT_WHEREABOUTS_H
#define PTS_AGENT_WHEREABOUTS_H

#include "agent/steering.h"

pts_action pts_whereabouts_log;

#endif
