/* Whose registers and memory the caller may see. docs/security.md gives the reasons. */
#ifndef PTS_BPF_ACCESS_H
#define PTS_BPF_ACCESS_H

#include "bpf/x86_64.h"

#define MAX_USER_LEVELS 4 /* A process in a user namespace that is nested deeper is not read. */
#define DUMPABLE_MASK 3
#define DUMPABLE_BY_USER 1

/* The kernel freezes this before any program runs. */
const volatile struct pts_bpf_settings pts_settings SEC(".rodata.settings");

enum access {
	READABLE,
	FORBIDDEN,
	IN_PASSAGE /* Inside exec or exit, where credentials and memory need not belong together. */
};

static __always_inline bool has_callers_ids(const struct cred *cred)
{
	__u32 uid = pts_settings.uid, gid = pts_settings.gid;

	return cred->uid.val == uid && cred->euid.val == uid && cred->suid.val == uid &&
	       cred->fsuid.val == uid && cred->gid.val == gid && cred->egid.val == gid &&
	       cred->sgid.val == gid && cred->fsgid.val == gid;
}

/* A user has every capability in a namespace that they made, and in those below it. */
static __always_inline bool is_callers_namespace(struct user_namespace *space)
{
#pragma unroll
	for (int i = 1; i < MAX_USER_LEVELS; i++)
		if (space->level > 1)
			space = space->parent;
	return space->level == 1 && space->owner.val == pts_settings.uid;
}

static __always_inline bool is_unprivileged(const struct cred *cred)
{
	struct user_namespace *space = cred->user_ns;
	__u64 permitted;

	if (space->level)
		return is_callers_namespace(space);
	return bpf_core_field_size(cred->cap_permitted) == sizeof(permitted) &&
	       !bpf_core_read(&permitted, sizeof(permitted), &cred->cap_permitted) && !permitted;
}

/* The flags of mm hold it for as long as mm also holds the user namespace; both left together. */
static __always_inline bool is_dumpable(struct task_struct *task)
{
	struct mm_struct *mm = task->mm;
	struct mm_struct___bitmap *newer = (void *)mm;
	unsigned long flags = 0;

	if (bpf_core_field_exists(task->exec_state))
		return task->exec_state->dumpable == DUMPABLE_BY_USER;
	if (!bpf_core_field_exists(mm->user_ns))
		return false;
	if (bpf_core_field_exists(newer->flags.__mm_flags))
		flags = newer->flags.__mm_flags[0];
	else if (bpf_core_field_exists(mm->flags))
		flags = mm->flags;
	return (flags & DUMPABLE_MASK) == DUMPABLE_BY_USER;
}

/* Not inlined, so that the verifier's paths through it do not multiply the caller's. */
static __noinline enum access access_to_current(void)
{
	if (pts_settings.unrestricted)
		return READABLE;
	struct task_struct *task = bpf_get_current_task_btf();
	const struct cred *cred = task->real_cred;

	if (!task->mm || BPF_CORE_READ_BITFIELD_PROBED(task, in_execve))
		return IN_PASSAGE;
	return has_callers_ids(cred) && is_unprivileged(cred) && is_dumpable(task) ? READABLE
										   : FORBIDDEN;
}

/*
 * The only way to user memory. After a failure, out holds nothing that may be emitted.
 *
 * The address is the user's choice, and libbpf swaps the helper for one that also reads the kernel
 * if a probe of its own fails. Callers check access first. It is checked again here, since another
 * thread may have turned dumpable off, and fetched a secret, while it ran.
 */
static __always_inline bool read_user(void *out, __u32 size, __u64 address)
{
	return address < PTS_BPF_USER_LIMIT && !bpf_probe_read_user(out, size, (void *)address) &&
	       access_to_current() == READABLE;
}

#endif
