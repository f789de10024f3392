/* Follows the job through fork, exec and exit, and measures its time off the CPU. */
#include "bpf/waits.h"

/* A rank that yields can switch a million times a second; shorter intervals are pooled. */
#define MIN_EMITTED_NS 1000000
/* Timing the hook on wake-ups would add half to it. */
#define WAKEUP_NS (UNTIMED_NS + 50)
/* Outside the hook: the way to it, and changing over the perf events that follow the job. */
#define AROUND_SWITCH_NS 500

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
	if (thread) {
		thread->tid = thread->pid; /* Any thread that execs becomes the first. */
		thread->watch.readable = false;
	}
	return 0;
}

static __always_inline __u64 *pool_of(struct thread *thread)
{
	__u64 *pools = thread->pooled_ns[OUTSIDE_MPI];

	if (thread->yielded)
		return &thread->pooled_yields_ns;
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
	if (*pool < pool_size(&thread->thrift, MIN_EMITTED_NS))
		return;

	struct pts_bpf_off_cpu record = {
		.head = { PTS_BPF_OFF_CPU, thread->state, thread->pid, thread->tid, now },
		.duration_ns = *pool,
		.preempted = thread->preempted,
		.yielded = thread->yielded,
	};

	if (!emit(&record, sizeof(record)))
		__sync_fetch_and_add(&pts_losses.off_cpu_ns, *pool);
	*pool = 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(pts_on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	__u64 now = bpf_ktime_get_ns();
	struct thread *leaving = find_thread(prev);
	struct thread *arriving = find_thread(next);

	if (leaving) {
		leaving->state = read_mpi_state(prev);
		leaving->preempted = preempt || !prev->__state;
		leaving->yielded = leaving->preempted && !leaving->state && is_in_sched_yield(prev);
		leaving->off_cpu = true;
		leaving->switched_at = now;
		begin_wait(prev, leaving);
	}
	if (arriving) {
		if (arriving->off_cpu) {
			account_absence(arriving, now);
			end_wait(next, arriving, now);
		}
		arriving->off_cpu = false;
		arriving->switched_at = now;
	}
	begin_stint(next, arriving, now);

	struct thread *payer = leaving ?: arriving;

	barrier_var(payer); /* Else clang ORs the two pointers, which Linux 6.1 refuses. */
	if (payer)
		pay(&payer->thrift,
		    cost_since(now) + AROUND_SWITCH_NS + pts_settings.counters_switch_ns, now);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(pts_on_wakeup, struct task_struct *task)
{
	struct thread *thread = bpf_task_storage_get(&pts_threads, task, NULL, 0);

	if (thread && thread->off_cpu && !thread->preempted) {
		owe(&thread->thrift, WAKEUP_NS);
		thread->watch.woken_at = bpf_ktime_get_ns();
		thread->watch.queue_cpu = task->wake_cpu;
	}
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(pts_on_exit, struct task_struct *task)
{
	struct thread *thread = find_thread(task);

	if (!thread)
		return 0;
	CHARGE_THIS_PROGRAM;

	note_access(&thread->watch, access_to_current());
	report_usage(task, thread, entered);
	return 0;
}

/* The loader runs this as the recording ends, which may be just before a rank does. */
SEC("iter/task")
int pts_on_census(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct thread *thread = task ? find_thread(task) : NULL;

	if (thread)
		report_usage(task, thread, bpf_ktime_get_ns());
	return 0;
}
