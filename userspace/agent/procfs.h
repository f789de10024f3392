/* The present state of a process, for when its history is not known. */
#ifndef PTS_AGENT_PROCFS_H
#define PTS_AGENT_PROCFS_H

#include "agent/processes.h"

/* Brings its threads and mappings up to date, as if what is new had been there since time. */
void pts_procfs_refresh(struct pts_process *process, int64_t time);
void pts_procfs_refresh_threads(struct pts_process *process, int64_t time);
/* The size of its executable mappings; 0 if that is not known. */
uint64_t pts_procfs_code_bytes(pid_t pid);
/* The id that we know a thread by, from the one that it has in its own PID namespace. */
pid_t pts_procfs_translate_tid(const struct pts_process *process, pid_t own_tid);
pid_t pts_procfs_own_pid(pid_t pid);
/* False if the thread has gone. */
bool pts_procfs_status(pid_t pid, pid_t tid, struct pts_task_status *out);
/* A thread's CPU time, or 0 if the kernel does not tell it to the nanosecond. */
int64_t pts_procfs_cpu_clock(pid_t pid, pid_t tid);
/* The CPU time of all of a process's threads, or -1 if it has gone. */
int64_t pts_procfs_process_clock(pid_t pid);
/* True for a descendant on another node of a cluster made of namespaces, which has its own agent.
 */
bool pts_procfs_is_other_host(pid_t pid);

#endif
