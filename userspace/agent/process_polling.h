/* Keeps the table of processes true by looking at procfs, where perf's records are not to be had.
 */
#ifndef PTS_AGENT_PROCESS_POLLING_H
#define PTS_AGENT_PROCESS_POLLING_H

#include "agent/processes.h"

/* The process as of time, which is taken in if it is new. NULL without memory. */
struct pts_process *pts_polling_find(struct pts_processes *all, pid_t pid, int64_t time);
/* Lists a thread that has been sampled, even if it has ended before we could look. name may be
 * NULL. */
void pts_polling_meet_thread(struct pts_process *process, pid_t tid, const char *name,
			     int64_t time);
/* Takes in the children of every process. */
void pts_polling_find_children(struct pts_processes *all);

/* A worker may call these, and meet threads, for its process. */
void pts_polling_update(struct pts_process *process, int64_t time); /* Unless it is as of time. */
void pts_polling_look_closely(struct pts_process *process);

#endif
