/*
 * What the hooks on switches and sockets cost a thread, and when they shed detail for it. A thread
 * earns their share of the budget as time passes, and they shed for as long as it is in debt.
 */
#ifndef PTS_BPF_THRIFT_H
#define PTS_BPF_THRIFT_H

#include "bpf/cost.h"

#define HOOKS_PART 4		 /* They get one part in so many of the budget. */
#define LOAN_NS 1000000000ULL	 /* The share of this much time is lent, for bursts. */
#define OVERDRAFT_NS 20000000ULL /* No more is remembered: shedding ends so soon after a storm. */
/* While they shed: how much rarer a look at a stack or a socket is, and a record of waiting. */
#define EVENTS_PER_LOOK 16
#define POOL_WIDENING 4

struct thrift {
	__u64 paid_until;
	__u64 spent_ns; /* Since the thread's latest sample. */
	__u64 unpaid_ns;
	__u64 sheds;	/* 0 or 1. */
	__u64 has_shed; /* Since that sample. */
};

/* For a hook that reads no clock. */
static __always_inline void owe(struct thrift *thrift, __u64 ns)
{
	thrift->spent_ns += ns;
	thrift->unpaid_ns += ns;
}

/* Free of branches, which would multiply the verifier's paths through each hook. */
static __always_inline __u64 excess(__u64 value, __u64 limit)
{
	__s64 difference = (__s64)(value - limit), sign = difference >> 63;

	barrier_var(sign);
	return difference & ~sign;
}

static __always_inline void pay(struct thrift *thrift, __u64 ns, __u64 now)
{
	owe(thrift, ns);
	if (!pts_settings.budget_ppm)
		return;

	__u64 debt = excess(thrift->paid_until, now) +
		     thrift->unpaid_ns * HOOKS_PART * 1000000 / pts_settings.budget_ppm;

	thrift->paid_until = now + debt - excess(debt, LOAN_NS + OVERDRAFT_NS);
	thrift->unpaid_ns = 0;
	thrift->sheds = (LOAN_NS - debt) >> 63;
	thrift->has_shed |= thrift->sheds;
}

/* Waits that are shorter than this are pooled. */
static __always_inline __u64 pool_size(const struct thrift *thrift, __u64 least_ns)
{
	return least_ns * pts_pace.thinning * (1 + (POOL_WIDENING - 1) * thrift->sheds);
}

#endif
