/* Who has had each CPU lately. */
#ifndef PTS_BPF_RUNNERS_H
#define PTS_BPF_RUNNERS_H

#include "bpf/job.h"

#define STINTS 16
#define PF_KTHREAD 0x00200000

struct stint {
	__u64 start;
	struct pts_bpf_runner runner;
};

struct history {
	struct stint stints[STINTS];
	__u64 latest;
	__u64 padding[7]; /* To whole cache lines. */
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY); /* One entry a CPU, which the others read too. */
	__type(key, __u32);
	__type(value, struct history);
} pts_histories SEC(".maps");

/* thread is the task's, or NULL. Names are those that /proc would show the caller. */
static __noinline void describe(struct task_struct *task, const struct thread *thread,
				struct pts_bpf_runner *out)
{
	*out = (struct pts_bpf_runner){ PTS_BPF_RUNNER_IDLE };
	if (!task->pid)
		return;
	if (thread)
		*out = (struct pts_bpf_runner){ PTS_BPF_RUNNER_JOB, thread->pid };
	else
		out->kind =
			task->flags & PF_KTHREAD ? PTS_BPF_RUNNER_KERNEL : PTS_BPF_RUNNER_PROCESS;
	if (pts_settings.sees_all_names || thread || has_callers_ids(task->real_cred))
		bpf_core_read_str(out->name, sizeof(out->name), &task->group_leader->comm);
}

static __always_inline struct stint *latest_stint(struct history *history, __u64 age)
{
	return &history->stints[(history->latest - age) % STINTS];
}

static __always_inline void begin_stint(struct task_struct *task, const struct thread *thread,
					__u64 now)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct history *history = bpf_map_lookup_elem(&pts_histories, &cpu);

	if (!history)
		return;
	struct stint *stint = latest_stint(history, STINTS - 1);

	stint->start = now;
	describe(task, thread, &stint->runner);
	history->latest++;
}

/* When the CPU's current task got it; 0 if that was not seen. */
static __always_inline __u64 stint_start(__u32 cpu)
{
	struct history *history = bpf_map_lookup_elem(&pts_histories, &cpu);

	return history ? latest_stint(history, 0)->start : 0;
}

/* The oldest that is remembered stands for all before it. */
static __noinline __attribute__((unused)) void find_runner(__u32 cpu, __u64 instant,
							   struct pts_bpf_runner *out)
{
	struct history *history = bpf_map_lookup_elem(&pts_histories, &cpu);
	__u64 age = 0;

	if (!history)
		return;
#pragma unroll
	for (; age < STINTS - 1; age++)
		if (latest_stint(history, age)->start <= instant)
			break;
	*out = latest_stint(history, age)->runner;
}

#endif
