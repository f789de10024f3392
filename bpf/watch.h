/* What is kept for each thread of the job, to pool its waits, faults and bytes. */
#ifndef PTS_BPF_WATCH_H
#define PTS_BPF_WATCH_H

#include "bpf/observations.h"

/* The socket whose segments were read last, for one direction. */
struct socket_look {
	__u64 socket, jiffy;
	__u32 skipped;
};

struct watch {
	__u64 woken_at; /* 0 while it sleeps. */
	__u32 queue_cpu;
	__u8 readable;	   /* As of the last look since its last exec. */
	__u8 withheld;	   /* It has been unreadable, so its bytes stay secret for good. */
	__u8 shows_sleep;  /* It was readable as it fell asleep, and so not inside exec. */
	__u32 reporting;   /* A tick, or the loader, may meet a report that is under way. */
	__u64 delay_ns[2]; /* Not yet emitted, by preempted. */
	__u64 blocked_ns;
	__u64 reported_at, faults_at_tick;
	__u64 totals[PTS_BPF_COUNTERS], reported[PTS_BPF_COUNTERS];
	__u64 charged[PTS_BPF_CHARGED_COUNTERS];
	__u64 stack_size;
	__u64 glimpsed_sp, glimpsed_at; /* Of the stack in charge. */
	struct socket_look sending, receiving;
	struct pts_bpf_charge charge;
	__u64 kernel_addresses[PTS_BPF_KERNEL_DEPTH];
};

#endif
