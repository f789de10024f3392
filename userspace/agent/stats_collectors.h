/* The collectors of node statistics. Each takes one reading, at source->now, and cannot fail. */
#ifndef PTS_AGENT_STATS_COLLECTORS_H
#define PTS_AGENT_STATS_COLLECTORS_H

#include "agent/stats_source.h"

#define PTS_CGROUPS "/sys/fs/cgroup"

void pts_collect_cpu(struct pts_stats_source *source);
void pts_collect_interfaces(struct pts_stats_source *source);
void pts_collect_tcp(struct pts_stats_source *source);
/* Rates and drops of queueing disciplines, which come from the kernel whatever the root. */
void pts_collect_queues(struct pts_stats_source *source);
void pts_collect_infiniband(struct pts_stats_source *source);
void pts_collect_infiniband_details(struct pts_stats_source *source);
void pts_collect_memory(struct pts_stats_source *source);
void pts_collect_reclaim(struct pts_stats_source *source);
void pts_collect_pressure(struct pts_stats_source *source);
void pts_collect_disks(struct pts_stats_source *source);

/* Watches this process's memory cgroup from now on, unless one with a lower limit is watched. */
void pts_cgroup_consider(struct pts_stats_source *source, pid_t pid);
void pts_collect_cgroup(struct pts_stats_source *source);
/* The same for the cgroup with the lowest CPU quota. */
void pts_quota_consider(struct pts_stats_source *source, pid_t pid);
void pts_collect_quota(struct pts_stats_source *source);

struct pts_stats_process {
	uint32_t number; /* In the log. */
	pid_t pid;
	int64_t start;
	bool is_rank;
	bool is_older; /* Its counters were not 0 at start. */
};

/* Returns its resident size, or -1 if it has gone. */
int64_t pts_collect_process(struct pts_stats_source *source,
			    const struct pts_stats_process *process, bool is_first);
/* Divides resident bytes among NUMA nodes, by where a sample of the process's pages is. */
void pts_collect_placement(struct pts_stats_source *source, const struct pts_stats_process *process,
			   int64_t resident);

/* The CPU time of processes outside the job. All but job starts as zeros. */
struct pts_bystanders {
	const struct pts_table *job; /* Its keys are the pid_t of the processes to leave out. */
	struct pts_table by_pid, names;
	int64_t scanned_at;
};

void pts_collect_bystanders(struct pts_stats_source *source, struct pts_bystanders *bystanders);
void pts_bystanders_release(struct pts_bystanders *bystanders);

#endif
