/* Which threads belong to the job, and the maps that all programs share. */
#ifndef PTS_BPF_JOB_H
#define PTS_BPF_JOB_H

#include "bpf/task_id.h"
#include "bpf/thrift.h"
#include "bpf/watch.h"

enum activity {
	OUTSIDE_MPI,
	IN_TIMED_CALL,
	IN_UNTIMED_CALL,
	ACTIVITIES
};

struct thread {
	__u32 pid, tid;
	__u64 switched_at; /* 0 until the thread's first switch. */
	/* As of when it left the CPU. */
	__u32 state;
	__u8 off_cpu, preempted;
	__u8 yielded;			/* Only without an MPI state. It counts as preempted too. */
	__u64 pooled_ns[ACTIVITIES][2]; /* Time off the CPU not yet emitted, by preempted. */
	__u64 pooled_yields_ns;
	struct thrift thrift;
	struct watch watch;
};

struct pts_bpf_losses pts_losses SEC(".data.losses");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF); /* The loader sets the size. */
} pts_records SEC(".maps");

/* Empty until the job outgrows that ring. Filling it takes a grace period, too long for a start. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(
		values, struct {
			__uint(type, BPF_MAP_TYPE_RINGBUF);
			__uint(max_entries, PTS_BPF_PAGE); /* The kernel admits any size. */
		});
} pts_larger_ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct pts_bpf_process);
} pts_processes SEC(".maps");

/* A thread is in the job if it has an entry here. */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} pts_threads SEC(".maps");

/* The kernel offers its stack and tracing helpers to GPL-compatible programs only. */
char pts_license[] SEC("license") = "GPL";

static __always_inline struct thread *identify(struct thread *thread, struct task_struct *task)
{
	if (thread && !thread->tid) {
		thread->pid = agent_side_id(task->group_leader);
		thread->tid = agent_side_id(task);
	}
	return thread;
}

static __always_inline struct thread *find_thread(struct task_struct *task)
{
	return identify(bpf_task_storage_get(&pts_threads, task, NULL, 0), task);
}

/* Allocates, so it must not run under the scheduler's locks. */
static __always_inline struct thread *admit_thread(struct task_struct *task)
{
	return identify(
		bpf_task_storage_get(&pts_threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE),
		task);
}

static __always_inline struct pts_bpf_process *find_process(struct task_struct *task)
{
	return bpf_task_storage_get(&pts_processes, task->group_leader, NULL, 0);
}

/* Also admits a thread that is older than the agent's request for its process. */
static __always_inline struct thread *find_or_admit_thread(struct task_struct *task)
{
	return find_thread(task) ?: find_process(task) ? admit_thread(task) : NULL;
}

/* task must be the current one, since this reads its memory. */
static __always_inline __u32 read_mpi_state(struct task_struct *task)
{
	struct pts_bpf_process *process = find_process(task);
	__u64 word = 0;
	__u32 state = 0;

	if (!process || !process->state_tls_offset || access_to_current() != READABLE ||
	    !read_user(&word, sizeof(word), thread_pointer(task) + process->state_tls_offset))
		return 0;
	return word && read_user(&state, sizeof(state), word) ? state : 0;
}

/* The agent wakes on its own schedule, and early only if the ring is filling up. */
static __always_inline bool emit(void *record, __u64 size)
{
	const __u32 only = 0;
	void *ring = bpf_map_lookup_elem(&pts_larger_ring, &only) ?: &pts_records;
	bool filling = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) >
		       bpf_ringbuf_query(ring, BPF_RB_RING_SIZE) / 2;

	return !bpf_ringbuf_output(ring, record, size,
				   filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

#endif
