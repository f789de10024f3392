/* Reads from a kernel stack what a thread was doing there. */
#ifndef PTS_MERGE_KERNEL_REASONS_H
#define PTS_MERGE_KERNEL_REASONS_H

#include "merge/stacks.h"

/* Where a stack shows several, the first in this order is the reason. */
enum pts_reason {
	PTS_REASON_RECLAIM,
	PTS_REASON_SWAP,
	PTS_REASON_PAGE_FAULT,
	PTS_REASON_STOPPED,
	PTS_REASON_DISK,
	PTS_REASON_FUTEX,
	PTS_REASON_SLEEP,
	PTS_REASON_PIPE,
	PTS_REASON_NETWORK,
	PTS_REASON_POLL,
	PTS_REASON_CHILD,
	PTS_REASON_LOCK,
	PTS_REASON_OTHER
};

struct pts_kernel_work {
	enum pts_reason reason;
	bool in_fault;
	const char *function; /* The innermost that is not the scheduler's own. */
};

/* stack may be NULL. awaits_io is the kernel's own mark on a sleep. */
struct pts_kernel_work pts_kernel_work_of(const struct pts_path *stack, bool awaits_io);
const char *pts_reason_name(enum pts_reason reason);

#endif
