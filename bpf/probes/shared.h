/* What the probes' program shares with the loader and the agent. */
#ifndef PTS_BPF_PROBES_SHARED_H
#define PTS_BPF_PROBES_SHARED_H

#include <linux/types.h>

#define PTS_PROBE_SLOTS 4096
#define PTS_PROBE_BUCKETS 50
#define PTS_PROBE_RING_BYTES (4 << 20)

/* What passing a breakpoint means. With the probe's id in the upper half, it is the cookie. */
enum pts_probe_role {
	PTS_PROBE_CONDITION = 0xf, /* Of a jump, as the processor encodes it. */
	PTS_PROBE_IS_CONDITIONAL = 0x10,
	PTS_PROBE_ENTERS = 0x20,
	PTS_PROBE_LEAVES = 0x40,
	PTS_PROBE_GOES_ON = 0x80,     /* It leads to an entry, within the same call. */
	PTS_PROBE_IS_UNTIMED = 0x100, /* An entry whose exits are not known. */
	PTS_PROBE_IS_STEPPED = 0x200, /* The kernel cannot emulate it, and traps twice. */
	PTS_PROBE_IS_TRIAL = 0x400,   /* In the loader itself, which alone may say so. */
};

/* What stops the clock that times calls. */
enum pts_probe_hold {
	PTS_PROBE_PAUSED = 1,
	PTS_PROBE_FROZEN = 2,
};
#define PTS_PROBE_HOLD_BITS 2
#define PTS_PROBE_HOLDS (PTS_PROBE_PAUSED | PTS_PROBE_FROZEN)

/*
 * The clock is one word, so that it changes at once. Its low bits are the holds. The rest is the
 * time at which it stopped, or while it runs, how far it is behind the kernel's CLOCK_MONOTONIC.
 */
static inline __u64 pts_probe_clock_at(__u64 clock, __u64 now)
{
	__u64 rest = clock >> PTS_PROBE_HOLD_BITS;

	return clock & PTS_PROBE_HOLDS ? rest : now - rest;
}

/* One function of one file in one process. Its place in the map is its id modulo the slots. */
struct pts_probe_slot {
	/* The agent writes these. Breakpoints with another id are ignored. */
	__u32 id;
	__u32 logs_visits;
	__u64 clock;
	__u64 switches_address; /* Of the process's count of MPI_Pcontrol's switches, or 0. */
	/* The program adds to these. */
	__u64 emulated_hits, stepped_hits;
	__u64 entries;
	struct pts_probe_bucket {
		__u64 calls, sum_ns;
	} buckets[PTS_PROBE_BUCKETS]; /* As in pts_mark_total_row, of the calls that are over. */
};

struct pts_probe_visit {
	__u64 start, end; /* On the kernel's CLOCK_MONOTONIC. */
	__u32 id, tid, depth, unused;
};

#endif
