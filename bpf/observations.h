/* What the programs tell of scheduling, memory, disks and the network. See docs/kernel.md. */
#ifndef PTS_BPF_OBSERVATIONS_H
#define PTS_BPF_OBSERVATIONS_H

#include "bpf/records.h"

#define PTS_BPF_NAME_SIZE 16
#define PTS_BPF_GLIMPSE_BYTES 2048 /* Enough to get from a system call out of the C library. */

enum pts_bpf_runner_kind {
	PTS_BPF_RUNNER_IDLE,
	PTS_BPF_RUNNER_PROCESS,
	PTS_BPF_RUNNER_KERNEL,
	PTS_BPF_RUNNER_JOB,
	PTS_BPF_RUNNER_INTERRUPT
};

/* Who has a CPU. */
struct pts_bpf_runner {
	__u32 kind;
	__u32 pid;		      /* 0 unless it is of the job. */
	char name[PTS_BPF_NAME_SIZE]; /* Empty if the caller may not know it. */
};

/* Time that a thread waited for a CPU. */
struct pts_bpf_delay {
	struct pts_bpf_head head;
	__u64 duration_ns;
	__u64 preempted; /* Else it had been woken. */
	struct pts_bpf_runner culprit;
};

enum pts_bpf_counter {
	PTS_BPF_MINOR_FAULTS,
	PTS_BPF_MAJOR_FAULTS,
	PTS_BPF_READ_BYTES,
	PTS_BPF_WRITTEN_BYTES,
	PTS_BPF_CHARGED_COUNTERS, /* Those above are also charged to functions. */
	PTS_BPF_PREEMPTIONS = PTS_BPF_CHARGED_COUNTERS,
	PTS_BPF_SLEEPS,
	PTS_BPF_MIGRATIONS,
	PTS_BPF_SENT_BYTES,
	PTS_BPF_RECEIVED_BYTES,
	PTS_BPF_SENT_PACKETS,
	PTS_BPF_RECEIVED_PACKETS,
	PTS_BPF_COUNTERS
};

/* The increase of a thread's counters. */
struct pts_bpf_usage {
	struct pts_bpf_head head;
	__u64 duration_ns;
	__u64 withheld; /* The caller may not know its bytes and packets. */
	__u64 counts[PTS_BPF_COUNTERS];
};

/* Time blocked, faults and bytes that go to the place where a thread is. Ends with its stack. */
struct pts_bpf_charge {
	struct pts_bpf_head head;
	__u64 blocked_ns;
	__u64 counts[PTS_BPF_CHARGED_COUNTERS];
	__u32 awaits_io; /* The kernel counts the sleep as I/O wait. */
	__u32 kernel_depth;
	__u32 kernel_symbols[PTS_BPF_KERNEL_DEPTH];
	__u64 registers[PTS_BPF_REGISTERS]; /* Valid if there is a stack; inside MPI there is none.
					     */
	__u8 stack[PTS_BPF_GLIMPSE_BYTES];  /* From the stack pointer up. */
};

enum pts_bpf_tally_kind {
	PTS_BPF_TALLY_CPU,	       /* id is the CPU, and detail the kind of runner. */
	PTS_BPF_TALLY_KERNEL_FUNCTION, /* id is the symbol. */
	PTS_BPF_TALLY_RETRANSMIT, /* id is the socket's process or 0; detail is 1 for a timeout. */
	PTS_BPF_TALLY_DROP	  /* detail is the kernel's reason. */
};

struct pts_bpf_tally_key {
	__u32 kind, id, detail;
	char name[PTS_BPF_NAME_SIZE]; /* Of the runner, or of the interface. */
};

struct pts_bpf_tally {
	__u64 count, ns;
};

#endif
