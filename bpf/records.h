/* What the BPF programs emit, and the settings and map values that the loader gives them. */
#ifndef PTS_BPF_RECORDS_H
#define PTS_BPF_RECORDS_H

#include <linux/types.h>

#define PTS_BPF_REGISTERS 17 /* In DWARF's numbering. */
#define PTS_BPF_KERNEL_DEPTH 48
#define PTS_BPF_PAGE 4096
#define PTS_BPF_NEAR_PAGES 17 /* Of stack from the stack pointer up: 64 KiB at any alignment. */
#define PTS_BPF_WANTED_PAGES 48
#define PTS_BPF_MAX_EVENTS 16
#define PTS_BPF_COUNTED_THREADS 4096
#define PTS_BPF_MAX_PIECES (PTS_BPF_NEAR_PAGES + PTS_BPF_WANTED_PAGES)

/* What is turned off because the kernel lacks a tracepoint or a helper. */
enum pts_bpf_gap {
	PTS_BPF_NO_OFF_CPU = 1,
	PTS_BPF_NO_FORKS = 2,
	PTS_BPF_NO_EXECS = 4,
	PTS_BPF_NO_KERNEL_NAMES = 8,
	PTS_BPF_NO_KERNEL_STACKS = 16,
	PTS_BPF_NO_LOOP =
		32, /* Leaves the stack near its pointer: no wanted pages, no kernel stack. */
	PTS_BPF_NO_WAKEUPS = 64,
	PTS_BPF_NO_EXITS = 128,
	PTS_BPF_NO_SOCKETS = 256,
	PTS_BPF_NO_RETRANSMITS = 512,
	PTS_BPF_NO_DROPS = 1024,
	PTS_BPF_NO_DROP_REASONS = 2048,
	PTS_BPF_NO_DISK_BYTES = 4096,
};

struct pts_bpf_settings {
	__u64 period_ns;
	__u64 pid_namespace; /* The inode of the agent's: records carry ids as it sees them. */
	/* Where a rank's state word keeps its call site and its "timed" flag. */
	__u32 site_mask, timed_mask;
	__u32 uid, gid;	    /* The real ones of whoever started the loader. */
	__u32 unrestricted; /* That is root. */
	__u32 gaps;
	__u32 net_namespace;  /* The inode of the agent's. */
	__u32 sees_all_names; /* /proc shows the caller every process of the node. */
	__u64 jiffy_ns;
	__u64 counters;		  /* Of each counted thread. */
	__u64 budget_ppm;	  /* With 0, the hooks never shed detail. */
	__u64 counters_switch_ns; /* What the counters add to a context switch. */
};

struct pts_bpf_pace {
	__u64 thinning;	 /* Multiplies period_ns, and the least time off the CPU that is emitted. */
	__u64 period_ns; /* The loader's, as is the next. 0 for that of the settings. */
	__u64 restarts;	 /* Of the clocks, after a pause. */
};

/* Kept on the first thread of a process that the agent asked for. */
struct pts_bpf_process {
	__s64 state_tls_offset; /* 0 unless it is a rank. */
};

/* Further pages of a thread's stack that the unwinder has missed. 0 marks a free slot. */
struct pts_bpf_wanted {
	__u64 pages[PTS_BPF_WANTED_PAGES];
};

struct pts_bpf_losses {
	__u64 samples;
	__u64 off_cpu_ns;
	__u64 observations; /* Records and tallies of bpf/observations.h. */
};

enum pts_bpf_kind {
	PTS_BPF_SAMPLE,
	PTS_BPF_OFF_CPU,
	PTS_BPF_KERNEL_SYMBOL,
	PTS_BPF_DELAY,
	PTS_BPF_USAGE,
	PTS_BPF_CHARGE,
	PTS_BPF_COUNTS
};

/* Starts the records that are about a thread. */
struct pts_bpf_head {
	__u32 kind;
	__u32 state; /* The low half of the thread's MPI state word. */
	__u32 pid, tid;
	__u64 time; /* CLOCK_MONOTONIC, outside any time namespace. */
};

/* Its bytes follow it, and their number is a multiple of 8. */
struct pts_bpf_piece {
	__u64 address, size;
};

/* Pieces of the user stack follow it, up to the end of the record. */
struct pts_bpf_sample {
	struct pts_bpf_head head;
	__u64 weight_ns;
	__u64 cost_ns; /* Of the programs on this CPU since its last tick, but for the hooks. */
	/* Since the thread's latest sample: what they cost it, and whether they shed detail. */
	__u64 hooks_ns, hooks_shed;
	__u32 cpu;
	__u32 kernel_depth;
	__u64 registers[PTS_BPF_REGISTERS]; /* Of user mode; all 0 if the thread has none. */
	__u32 kernel_symbols[PTS_BPF_KERNEL_DEPTH]; /* Innermost first; 0 for one without an id. */
	/* Set if the caller may not read the process. It then has a name, and no state or stacks.
	 */
	__u64 withheld;
	char name[16];
};

/* The totals of a thread's perf events, just before its sample. One that failed is all 0. */
struct pts_bpf_counts {
	struct pts_bpf_head head;
	struct {
		__u64 value, enabled_ns, running_ns;
	} events[PTS_BPF_MAX_EVENTS];
};

struct pts_bpf_off_cpu {
	struct pts_bpf_head head;
	__u64 duration_ns;
	__u32 preempted, yielded;
};

/* Precedes the first sample that uses the id. Kernel addresses themselves never leave. */
struct pts_bpf_kernel_symbol {
	__u32 kind;
	__u32 id;
	char name[120];
};

#endif
