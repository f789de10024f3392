/* Ids of tasks, across PID namespaces. */
#ifndef PTS_BPF_TASK_ID_H
#define PTS_BPF_TASK_ID_H

#include "bpf/access.h"

#define MAX_PID_LEVELS 33 /* The kernel nests PID namespaces at most 32 deep. */

/* The task's id as the agent sees it, or 0. */
static __always_inline __u32 agent_side_id(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	__u32 level = BPF_CORE_READ(pid, level);

	for (__u32 i = 0; i < MAX_PID_LEVELS && i <= level; i++) {
		struct upid *number = (void *)pid + bpf_core_field_offset(pid->numbers) +
				      i * bpf_core_type_size(struct upid);

		if (BPF_CORE_READ(number, ns, ns.inum) == pts_settings.pid_namespace)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

#endif
