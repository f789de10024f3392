/* Follows the job through fork and exec, and measures its time off the CPU. */
#include "bpf/job.h"

/* A rank that yields can switch a million times a second; shorter intervals are pooled. */
#define MIN_EMITTED_NS 1000000

SEC("tp_btf/sched_process_fork")
int BPF_PROG(pts_on_fork, struct task_struct *parent, struct task_struct *child)
{
	if (find_or_admit_thread(parent))
		admit_thread(child);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(pts_on_exec, struct task_struct *task)
{
	struct pts_bpf_process *process = find_process(task);
	struct thread *thread = find_thread(task);

	if (process)
		process->state_tls_offset = 0;
	if (thread)
		thread->tid = thread->pid; /* Any thread that execs becomes the first. */
	return 0;
}

static __always_inline __u64 *pool_of(struct thread *thread)
{
	__u64 *pools = thread->pooled_ns[OUTSIDE_MPI];

	if (thread->state & pts_settings.timed_mask)
		pools = thread->pooled_ns[IN_TIMED_CALL];
	else if (thread->state & pts_settings.site_mask)
		pools = thread->pooled_ns[IN_UNTIMED_CALL];
	return &pools[thread->preempted & 1];
}

static __always_inline void account_absence(struct thread *thread, __u64 now)
{
	__u64 *pool = pool_of(thread);

	*pool += now - thread->switched_at;
	if (*pool < MIN_EMITTED_NS * pts_pace.thinning)
		return;

	struct pts_bpf_off_cpu record = {
		.head = { PTS_BPF_OFF_CPU, thread->state, thread->pid, thread->tid, now },
		.duration_ns = *pool,
		.preempted = thread->preempted,
	};

	if (!emit(&record, sizeof(record)))
		__sync_fetch_and_add(&pts_losses.off_cpu_ns, *pool);
	*pool = 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(pts_on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	CHARGE_THIS_PROGRAM;
	struct thread *leaving = find_thread(prev);
	struct thread *arriving = find_thread(next);

	if (!leaving && !arriving)
		return 0;
	__u64 now = bpf_ktime_get_ns();

	if (leaving) {
		leaving->state = read_mpi_state(prev);
		leaving->preempted = preempt || !prev->__state;
		leaving->off_cpu = true;
		leaving->switched_at = now;
	}
	if (arriving) {
		if (arriving->off_cpu)
			account_absence(arriving, now);
		arriving->off_cpu = false;
		arriving->switched_at = now;
	}
	return 0;
}
