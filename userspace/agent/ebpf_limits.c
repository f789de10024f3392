#include "agent/ebpf_limits.h"

static const struct {
	uint32_t gap;
	const char *missing, *effect;
} notes[] = {
	{ PTS_BPF_NO_OFF_CPU, "tracepoint sched_switch", "time off the CPU is not measured" },
	{ PTS_BPF_NO_FORKS, "tracepoint sched_process_fork",
	  "only ranks and the command's first process are sampled" },
	{ PTS_BPF_NO_EXECS, "tracepoint sched_process_exec",
	  "samples after an exec in a rank or a thread may be misplaced" },
	{ PTS_BPF_NO_KERNEL_NAMES, "helper bpf_snprintf", "kernel functions have no names" },
	{ PTS_BPF_NO_KERNEL_STACKS, "helper bpf_get_stack", "there are no kernel stacks" },
	{ PTS_BPF_NO_LOOP, "helper bpf_loop",
	  "there are no kernel stacks, and user stacks are cut at 64 KiB" },
	{ PTS_BPF_NO_WAKEUPS, "tracepoint sched_wakeup",
	  "the wait for a CPU after a sleep counts as part of the sleep" },
	{ PTS_BPF_NO_EXITS, "tracepoint sched_process_exit",
	  "page faults, switches and bytes are not counted" },
	{ PTS_BPF_NO_SOCKETS, "tracepoints sock_send_length and sock_recv_length",
	  "network traffic is not counted by rank" },
	{ PTS_BPF_NO_RETRANSMITS, "tracepoint tcp_retransmit_skb",
	  "retransmits are not counted by rank or interface" },
	{ PTS_BPF_NO_DROPS, "tracepoint kfree_skb", "dropped packets are not counted" },
	{ PTS_BPF_NO_DROP_REASONS, "enum skb_drop_reason", "dropped packets have no reasons" },
	{ PTS_BPF_NO_DISK_BYTES, "option CONFIG_TASK_IO_ACCOUNTING", "disk bytes are not counted" },
};

void pts_ebpf_note_gaps(struct pts_node_log *log, uint32_t gaps)
{
	for (size_t i = 0; i < PTS_COUNT(notes); i++)
		if (gaps & notes[i].gap)
			pts_node_log_note(
				log, "The kernel lacks the %s, so %s; use a newer kernel%s.",
				notes[i].missing, notes[i].effect,
				notes[i].gap <= PTS_BPF_NO_LOOP ? ", or --sampler perf" : "");
}

struct pts_process *pts_ebpf_withheld_process(struct pts_processes *all,
					      const struct pts_bpf_sample *sample, int64_t time)
{
	pid_t pid = (pid_t)sample->head.pid;
	struct pts_process *process = pts_processes_find(all, pid);
	char name[sizeof(sample->name) + 1];

	snprintf(name, sizeof(name), "%.*s", (int)sizeof(sample->name), sample->name);
	pts_node_log_note(all->log,
			  "The process %s is not yours to read (it has other ids or capabilities, "
			  "or is not dumpable), so its CPU time is all under [system]; record as "
			  "root to see inside it.",
			  name);
	if (process && (!process->ended || time <= process->end))
		return process;
	return pts_processes_add(all, pid, NULL, name, time);
}

bool pts_ebpf_has_escaped(const struct pts_process *known, const struct pts_bpf_sample *sample,
			  int64_t time)
{
	/* A process that has really ended may still be sampled, but only in the kernel. */
	bool in_user_mode = !sample->kernel_depth && sample->registers[PTS_REG_PC];

	if (known && known->polled_at)
		return true;
	return in_user_mode && (!known || (known->ended && time > known->end));
}
