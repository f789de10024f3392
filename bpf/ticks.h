/* What every tick tells, whoever has the CPU. */
#ifndef PTS_BPF_TICKS_H
#define PTS_BPF_TICKS_H

#include "bpf/runners.h"
#include "bpf/symbols.h"
#include "bpf/usage.h"

/* Interrupts are served on a stack of their own. */
static __always_inline bool is_in_interrupt(struct bpf_perf_event_data *context,
					    struct task_struct *task)
{
	__u64 sp = interrupted_stack_pointer(context), low = 0, high = 0;
	struct pt_regs *top = (void *)bpf_task_pt_regs(task);

	/* Through memory, since the verifier would not compare pointers with numbers. */
	bpf_core_read(&low, sizeof(low), &task->stack);
	bpf_probe_read_kernel(&high, sizeof(high), &top);
	return sp < low || sp > high + sizeof(*top);
}

static __always_inline void tally_kernel_function(struct bpf_perf_event_data *context, bool is_own,
						  __u64 weight_ns)
{
	struct pts_bpf_tally_key key = { PTS_BPF_TALLY_KERNEL_FUNCTION };

	/* Half of the ids are kept for the job's stacks. */
	if (is_own)
		key.id = kernel_symbol_id(interrupted_address(context), MAX_KERNEL_SYMBOLS / 2);
	tally(&key, 1, weight_ns);
}

/* The runner gets run_ns, which covers the ticks that it has missed. An interrupt gets tick_ns. */
static __noinline void observe_node(struct bpf_perf_event_data *context,
				    const struct thread *thread, __u64 run_ns, __u64 tick_ns)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct pts_bpf_tally_key key = { PTS_BPF_TALLY_CPU, bpf_get_smp_processor_id() };
	struct pts_bpf_runner runner = { PTS_BPF_RUNNER_INTERRUPT };
	bool in_kernel = in_kernel_mode(context);
	__u64 weight_ns = tick_ns;

	if (!in_kernel || !is_in_interrupt(context, task)) {
		describe(task, thread, &runner);
		weight_ns = run_ns;
	}
	if (runner.kind == PTS_BPF_RUNNER_IDLE)
		return;
	if (in_kernel)
		tally_kernel_function(context, access_to_current() == READABLE, weight_ns);
	if (runner.kind == PTS_BPF_RUNNER_JOB)
		return;
	key.detail = runner.kind;
	__builtin_memcpy(key.name, runner.name, sizeof(key.name));
	tally(&key, 1, weight_ns);
}

static __noinline void observe_thread(struct bpf_perf_event_data *context, struct thread *thread,
				      __u64 now)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 faults = task->min_flt + task->maj_flt;
	__u32 moving = DISK_BYTES | (faults != thread->watch.faults_at_tick ? FAULTS : 0);

	thread->watch.faults_at_tick = faults;
	note_access(&thread->watch, access_to_current());
	report_usage_if_due(task, thread, now);
	if (in_kernel_mode(context) && !is_in_interrupt(context, task))
		charge_current(task, thread, moving, now);
}

#endif
