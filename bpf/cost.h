/* What the programs themselves take from a CPU, and how thin the loader has made their records. */
#ifndef PTS_BPF_COST_H
#define PTS_BPF_COST_H

#include "bpf/access.h"

/* For a program's entry and exit, and the clock readings, which it cannot time itself. */
#define UNTIMED_NS 50

struct pts_bpf_pace pts_pace SEC(".data.pace") = { .thinning = 1 };

/* Since the CPU's latest tick. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} pts_spent_ns SEC(".maps");

static __always_inline __u64 *spent_ns(void)
{
	const __u32 only = 0;

	return bpf_map_lookup_elem(&pts_spent_ns, &only);
}

static __always_inline __u64 cost_since(__u64 start)
{
	return bpf_ktime_get_ns() - start + UNTIMED_NS;
}

static __always_inline void charge_since(const __u64 *start)
{
	__u64 *spent = spent_ns();

	if (spent)
		*spent += cost_since(*start);
}

/*
 * As a program's first line, adds its time to the cost of the next sample on this CPU. One that
 * works for a thread of the job charges that instead: on a shared CPU, a stranger may get the tick.
 */
#define CHARGE_THIS_PROGRAM                                                                        \
	__attribute__((cleanup(charge_since), unused)) const __u64 entered = bpf_ktime_get_ns()

/* For each tick. The job pays if the tick finds it on the CPU, which is right on average. */
static __always_inline __u64 take_spent_ns(void)
{
	__u64 *spent = spent_ns(), taken = 0;

	if (spent) {
		taken = *spent;
		*spent = 0;
	}
	return taken;
}

#endif
