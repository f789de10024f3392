/* The recorder's part in regions and user counters: gives a process its reader, and drives it. */
#ifndef PTS_AGENT_MARKERS_H
#define PTS_AGENT_MARKERS_H

#include "agent/recorder.h"

/* NULL unless it is followed and alive. */
struct pts_process *pts_markers_find_process(struct pts_recorder *recorder, pid_t pid);
/* For such a process. Does not take memory_fd. */
PTS_MUST_CHECK int pts_markers_add(struct pts_recorder *recorder, pid_t pid, int memory_fd,
				   struct pts_err *err);
/* Stops the time of all regions on the node, or lets it go on. */
void pts_markers_hold(struct pts_recorder *recorder, enum pts_marker_hold hold, bool holds);
/* In a round, on the worker of a process that has markers. */
void pts_markers_drain(struct pts_recorder *recorder, struct pts_process *process);

#endif
