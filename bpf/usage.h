/*
 * Page faults, disk bytes and switches of the job's threads. The kernel counts them anyway, so they
 * are read at ticks and switches, and a storm of them runs through no hook.
 */
#ifndef PTS_BPF_USAGE_H
#define PTS_BPF_USAGE_H

#include "bpf/tallies.h"

#define USAGE_INTERVAL_NS 1000000000ULL
#define S_IFMT 0170000
#define S_IFREG 0100000
#define S_IFBLK 0060000

#define FAULTS (1 << PTS_BPF_MINOR_FAULTS | 1 << PTS_BPF_MAJOR_FAULTS)
#define DISK_BYTES (1 << PTS_BPF_READ_BYTES | 1 << PTS_BPF_WRITTEN_BYTES)

static __always_inline void note_access(struct watch *watch, enum access access)
{
	if (access != IN_PASSAGE)
		watch->readable = access == READABLE;
	if (access == FORBIDDEN)
		watch->withheld = true;
}

/* /proc shows anyone the faults and switches of a process, but not its bytes. */
static __always_inline bool may_count_bytes(const struct watch *watch)
{
	return pts_settings.unrestricted || (watch->readable && !watch->withheld);
}

static __always_inline void read_counters(struct task_struct *task, struct watch *watch)
{
	watch->totals[PTS_BPF_MINOR_FAULTS] = task->min_flt;
	watch->totals[PTS_BPF_MAJOR_FAULTS] = task->maj_flt;
	watch->totals[PTS_BPF_PREEMPTIONS] = task->nivcsw;
	watch->totals[PTS_BPF_SLEEPS] = task->nvcsw;
	watch->totals[PTS_BPF_MIGRATIONS] = task->se.nr_migrations;
	if (bpf_core_field_exists(task->ioac.read_bytes) && may_count_bytes(watch)) {
		watch->totals[PTS_BPF_READ_BYTES] = task->ioac.read_bytes;
		watch->totals[PTS_BPF_WRITTEN_BYTES] = task->ioac.write_bytes;
	}
}

static __always_inline struct pts_bpf_head head_of(const struct thread *thread, __u32 kind,
						   __u32 state, __u64 now)
{
	return (struct pts_bpf_head){ kind, state, thread->pid, thread->tid, now };
}

/* What finds no room in the ring goes with the next report. */
static __always_inline void emit_usage(struct task_struct *task, struct thread *thread, __u64 now)
{
	struct watch *watch = &thread->watch;
	__u64 since = watch->reported_at ?: task->start_time;
	struct pts_bpf_usage usage = { head_of(thread, PTS_BPF_USAGE, 0, now), now - since,
				       watch->withheld };

	read_counters(task, watch);
#pragma unroll
	for (int i = 0; i < PTS_BPF_COUNTERS; i++)
		usage.counts[i] = watch->totals[i] - watch->reported[i];
	if (!emit(&usage, sizeof(usage)))
		return;
#pragma unroll
	for (int i = 0; i < PTS_BPF_COUNTERS; i++)
		watch->reported[i] += usage.counts[i];
	watch->reported_at = now;
}

static __noinline void report_usage(struct task_struct *task, struct thread *thread, __u64 now)
{
	if (__sync_lock_test_and_set(&thread->watch.reporting, 1))
		return;
	emit_usage(task, thread, now);
	barrier();
	thread->watch.reporting = 0;
}

static __always_inline void report_usage_if_due(struct task_struct *task, struct thread *thread,
						__u64 now)
{
	if (now - thread->watch.reported_at > USAGE_INTERVAL_NS * pts_pace.thinning)
		report_usage(task, thread, now);
}

static __always_inline bool is_on_storage(struct task_struct *task, __u32 fd)
{
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	struct file *file = NULL;

	if (fd >= BPF_CORE_READ(table, max_fds))
		return false;
	bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + fd);

	__u32 type = BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT;

	return type == S_IFREG || type == S_IFBLK;
}

/* The counters that grow through what a thread is doing in the kernel, as a set of bits. */
static __noinline __u32 counters_at_work(struct task_struct *task)
{
	struct kernel_entry entry = kernel_entry_of(task);

	if (entry.is_exception)
		return FAULTS;
	return entry.moves_data && is_on_storage(task, entry.first_argument) ? DISK_BYTES : 0;
}

/* Copies the top of the current thread's stack. Inside MPI, the call site says it all. */
static __noinline void glimpse(struct task_struct *task, struct watch *watch, __u32 state)
{
	watch->stack_size = 0;
	if (!watch->readable || state & pts_settings.site_mask)
		return;
	__u64 sp = user_stack_pointer(task), size = PTS_BPF_PAGE - sp % PTS_BPF_PAGE;

	watch->glimpsed_sp = sp;
	if (read_user(watch->charge.stack, PTS_BPF_GLIMPSE_BYTES, sp)) {
		watch->stack_size = PTS_BPF_GLIMPSE_BYTES;
		return;
	}
	barrier_var(size); /* The stack may end with this page. */
	if (size < PTS_BPF_GLIMPSE_BYTES && read_user(watch->charge.stack, size, sp))
		watch->stack_size = size;
}

/* Puts into the charge what has pooled of these counters. False if that is nothing. */
static __noinline bool gather(struct task_struct *task, struct watch *watch, __u32 counters)
{
	__u64 any = 0;

	read_counters(task, watch);
#pragma unroll
	for (int i = 0; i < PTS_BPF_CHARGED_COUNTERS; i++) {
		__u64 mask = -(__u64)(counters >> i & 1); /* Branches would slow the verifier. */

		any |= watch->charge.counts[i] = (watch->totals[i] - watch->charged[i]) & mask;
	}
	return any;
}

/* After glimpse() and gather(), and with the head and the kernel's stack filled in. */
static __noinline void emit_charge(struct task_struct *task, struct watch *watch)
{
	struct pts_bpf_charge *charge = &watch->charge;
	__u64 size = watch->stack_size;

	if (size > PTS_BPF_GLIMPSE_BYTES)
		return;
	if (size)
		read_user_registers(task, charge->registers);
	if (!emit(charge, __builtin_offsetof(struct pts_bpf_charge, stack) + size)) {
		__sync_fetch_and_add(&pts_losses.observations, 1);
		return;
	}
#pragma unroll
	for (int i = 0; i < PTS_BPF_CHARGED_COUNTERS; i++)
		watch->charged[i] += charge->counts[i];
}

/*
 * For a tick in the kernel: a fault gets the faults since the last such tick, a write the bytes.
 * The way back from an interrupt looks like a fault, so only the counters in moving are charged.
 */
static __always_inline void charge_current(struct task_struct *task, struct thread *thread,
					   __u32 moving, __u64 now)
{
	struct watch *watch = &thread->watch;

	if (!gather(task, watch, counters_at_work(task) & moving))
		return;
	watch->charge.head = head_of(thread, PTS_BPF_CHARGE, read_mpi_state(task), now);
	watch->charge.blocked_ns = watch->charge.awaits_io = watch->charge.kernel_depth = 0;
	glimpse(task, watch, watch->charge.head.state);
	emit_charge(task, watch);
}

#endif
