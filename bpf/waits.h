/* Divides a thread's time off the CPU: blocked, and where; or waiting for a CPU, and behind whom.
 */
#ifndef PTS_BPF_WAITS_H
#define PTS_BPF_WAITS_H

#include "bpf/runners.h"
#include "bpf/symbols.h"
#include "bpf/usage.h"

/* However fast a thread switches, it emits one record for this much waiting at most. */
#define DELAY_QUANTUM_NS 1000000ULL
#define BLOCK_QUANTUM_NS 4000000ULL
#define GLIMPSE_LIFE_NS 100000

/*
 * Returns the time to emit, or 0. A long wait stands for itself. Short ones are pooled, and the one
 * that fills the pool stands for all: its chance of that is in proportion to its length.
 */
static __always_inline __u64 pool_wait(__u64 *pool, __u64 ns, __u64 quantum)
{
	if (ns >= quantum)
		return ns;
	*pool += ns;
	if (*pool < quantum)
		return 0;
	*pool -= quantum;
	return quantum;
}

/* The culprit is whoever had the CPU at a random instant of the wait. */
static __noinline void account_delay(struct thread *thread, __u64 since, __u64 now)
{
	struct pts_bpf_delay delay = {
		head_of(thread, PTS_BPF_DELAY, thread->state, now),
		pool_wait(&thread->watch.delay_ns[thread->preempted & 1], now - since,
			  pool_size(&thread->thrift, DELAY_QUANTUM_NS)),
		thread->preempted,
	};

	if (!delay.duration_ns)
		return;
	__u64 instant = since + ((now - since) * (__u16)bpf_get_prandom_u32() >> 16);

	find_runner(thread->watch.queue_cpu, instant, &delay.culprit);
	if (!emit(&delay, sizeof(delay)))
		__sync_fetch_and_add(&pts_losses.observations, 1);
}

static long name_blocked_frame(__u64 depth, struct watch **watch)
{
	if (depth >= PTS_BPF_KERNEL_DEPTH)
		return 1;
	(*watch)->charge.kernel_symbols[depth] =
		kernel_symbol_id((*watch)->kernel_addresses[depth] - 1, MAX_KERNEL_SYMBOLS);
	return 0;
}

/* The task has not run since it went to sleep, so its kernel stack still says why. */
static __always_inline void name_blocked_stack(struct task_struct *task, struct watch *watch)
{
	watch->charge.kernel_depth = 0;
	if (!watch->shows_sleep || pts_settings.gaps & (PTS_BPF_NO_KERNEL_STACKS | PTS_BPF_NO_LOOP))
		return;
	long size = bpf_get_task_stack(task, watch->kernel_addresses,
				       sizeof(watch->kernel_addresses), 0);

	if (size <= 0)
		return;
	watch->charge.kernel_depth = (__u64)size / sizeof(__u64);
	bpf_loop(watch->charge.kernel_depth, name_blocked_frame, &watch, 0);
}

static __noinline void account_block(struct task_struct *task, struct thread *thread, __u64 end)
{
	struct watch *watch = &thread->watch;
	struct pts_bpf_charge *charge = &watch->charge;

	charge->blocked_ns = pool_wait(&watch->blocked_ns, end - thread->switched_at,
				       pool_size(&thread->thrift, BLOCK_QUANTUM_NS));
	if (!charge->blocked_ns)
		return;
	__u32 counters = counters_at_work(task);

	/* A fault that sleeps is reading its page. */
	gather(task, watch, counters == FAULTS ? FAULTS | 1 << PTS_BPF_READ_BYTES : counters);
	charge->head = head_of(thread, PTS_BPF_CHARGE, thread->state, end);
	charge->awaits_io = BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait);
	name_blocked_stack(task, watch);
	emit_charge(task, watch);
}

/* A thread that sleeps this often at one depth is taken to be in one loop. */
static __always_inline bool has_fresh_glimpse(struct task_struct *task, const struct thread *thread)
{
	const struct watch *watch = &thread->watch;
	__u64 age = thread->switched_at - watch->glimpsed_at;

	return watch->stack_size && watch->shows_sleep && !thread->state &&
	       age < GLIMPSE_LIFE_NS * (1 + (EVENTS_PER_LOOK - 1) * thread->thrift.sheds) &&
	       watch->glimpsed_sp == user_stack_pointer(task);
}

/*
 * Only now can the thread's memory be read, and only later is it known whether the sleep was long
 * enough to matter. So each sleep keeps a glimpse of the stack.
 */
static __always_inline void begin_wait(struct task_struct *task, struct thread *thread)
{
	struct watch *watch = &thread->watch;

	watch->queue_cpu = bpf_get_smp_processor_id();
	watch->woken_at = 0;
	if (thread->preempted)
		return;
	enum access access = access_to_current();

	note_access(watch, access);
	watch->shows_sleep = access == READABLE;
	if (has_fresh_glimpse(task, thread))
		return;
	watch->glimpsed_at = thread->switched_at;
	glimpse(task, watch, thread->state);
}

static __always_inline void end_wait(struct task_struct *task, struct thread *thread, __u64 now)
{
	__u64 runnable_at = thread->switched_at;

	if (!thread->preempted) {
		__u64 woken_at = thread->watch.woken_at;

		runnable_at = woken_at >= runnable_at && woken_at < now ? woken_at : now;
		account_block(task, thread, runnable_at);
	}
	account_delay(thread, runnable_at, now);
	report_usage_if_due(task, thread, now);
}

#endif
