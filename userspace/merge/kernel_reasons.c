#include "merge/kernel_reasons.h"

#define PREFIXES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Names are matched by their start, which also covers the compiler's suffixes, such as ".isra.0".
 */
static const struct {
	const char *name;
	const char *const *prefixes;
} reasons[] = {
	[PTS_REASON_RECLAIM] = { "reclaim",
				 PREFIXES("try_to_free_pages", "try_to_free_mem_cgroup_pages",
					  "shrink_node", "mem_cgroup_handle_over_high",
					  "reclaim_throttle", "try_to_compact_pages") },
	[PTS_REASON_SWAP] = { "swap",
			      PREFIXES("do_swap_page", "shmem_swapin", "swapin_readahead") },
	[PTS_REASON_PAGE_FAULT] = { "page fault",
				    PREFIXES("asm_exc_page_fault", "exc_page_fault",
					     "do_user_addr_fault", "handle_mm_fault") },
	[PTS_REASON_STOPPED] = { "stopped", PREFIXES("do_signal_stop", "ptrace_stop",
						     "do_freezer_trap", "refrigerator") },
	[PTS_REASON_DISK] = { "disk",
			      PREFIXES("io_schedule", "balance_dirty_pages", "vfs_fsync",
				       "do_fsync", "x64_sys_fsync", "x64_sys_fdatasync",
				       "ksys_sync", "filemap_", "folio_wait", "blk", "iomap_",
				       "jbd2_", "ext4_", "xfs_", "xlog_", "btrfs_", "nfs", "fuse_",
				       "ll_file_", "ptlrpc_", "gpfs_", "ceph_") },
	[PTS_REASON_FUTEX] = { "futex", PREFIXES("futex_", "do_futex") },
	[PTS_REASON_SLEEP] = { "sleep",
			       PREFIXES("do_nanosleep", "hrtimer_nanosleep", "sigsuspend",
					"do_sigtimedwait", "do_sys_pause", "x64_sys_pause") },
	[PTS_REASON_PIPE] = { "pipe", PREFIXES("pipe_", "anon_pipe_", "fifo_", "unix_") },
	[PTS_REASON_NETWORK] = { "network", PREFIXES("tcp_", "udp", "inet", "sk_wait", "sk_stream_",
						     "sock_", "ib_uverbs_") },
	[PTS_REASON_POLL] = { "poll", PREFIXES("ep_poll", "do_epoll_", "do_sys_poll", "do_select",
					       "core_sys_select") },
	[PTS_REASON_CHILD] = { "child", PREFIXES("do_wait", "kernel_wait", "kernel_clone") },
	[PTS_REASON_LOCK] = { "lock",
			      PREFIXES("rwsem_down", "mutex_lock", "down_read", "down_write",
				       "locks_lock", "fcntl_setlk", "do_semtimedop") },
	[PTS_REASON_OTHER] = { "other", PREFIXES(NULL) },
};

static bool starts_with_any(const char *function, const char *const *prefixes)
{
	function += strspn(function, "_");
	for (; *prefixes; prefixes++)
		if (!strncmp(function, *prefixes, strlen(*prefixes)))
			return true;
	return false;
}

static bool shows(const struct pts_path *stack, enum pts_reason reason)
{
	for (; stack; stack = stack->caller)
		if (starts_with_any(stack->function->name, reasons[reason].prefixes))
			return true;
	return false;
}

struct pts_kernel_work pts_kernel_work_of(const struct pts_path *stack, bool awaits_io)
{
	struct pts_kernel_work work = { 0, shows(stack, PTS_REASON_PAGE_FAULT), PTS_UNKNOWN_CODE };

	while (work.reason < PTS_REASON_OTHER && !shows(stack, work.reason) &&
	       !(awaits_io && work.reason == PTS_REASON_DISK))
		work.reason++;
	while (stack && starts_with_any(stack->function->name, PREFIXES("schedule", "io_schedule")))
		stack = stack->caller;
	if (stack)
		work.function = stack->function->name;
	return work;
}

const char *pts_reason_name(enum pts_reason reason)
{
	return reasons[reason].name;
}
