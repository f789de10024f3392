/*
 * The few kernel fields that the programs read. libbpf finds their real offsets at load time, so
 * the build depends on no kernel's headers.
 */
#ifndef PTS_BPF_KERNEL_H
#define PTS_BPF_KERNEL_H

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

typedef struct {
	unsigned int val;
} kuid_t, kgid_t;

struct user_namespace {
	struct user_namespace *parent;
	int level;
	kuid_t owner;
};

struct cred {
	kuid_t uid, euid, suid, fsuid;
	kgid_t gid, egid, sgid, fsgid;
	struct {
		unsigned long long val;
	} cap_permitted;
	struct user_namespace *user_ns;
};

struct mm_struct {
	unsigned long start_stack;
	unsigned long flags;
	struct user_namespace *user_ns;
};

/* libbpf ignores a name's end from the three underscores on. */
struct mm_struct___bitmap {
	struct {
		unsigned long __mm_flags[1];
	} flags;
};

enum task_dumpable {
	TASK_DUMPABLE_OFF
};

struct task_exec_state {
	enum task_dumpable dumpable;
};

struct thread_struct {
	unsigned long fsbase;
};

struct sched_entity {
	__u64 nr_migrations;
};

struct task_io_accounting {
	__u64 read_bytes, write_bytes;
};

struct inode {
	unsigned short i_mode;
};

struct file {
	struct inode *f_inode;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct task_struct {
	unsigned int __state;
	unsigned int in_execve : 1;
	int pid, tgid;
	char comm[16];
	const struct cred *real_cred;
	struct task_exec_state *exec_state;
	struct mm_struct *mm;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct thread_struct thread;
	unsigned int flags;
	unsigned int in_iowait : 1;
	int wake_cpu;
	void *stack;
	__u64 start_time;
	unsigned long min_flt, maj_flt, nvcsw, nivcsw;
	struct sched_entity se;
	struct task_io_accounting ioac;
	struct files_struct *files;
};

struct bpf_iter__task {
	struct task_struct *task;
};

#pragma clang attribute pop

#endif
