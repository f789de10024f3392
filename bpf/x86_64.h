/* What the programs must know of the processor. */
#ifndef PTS_BPF_X86_64_H
#define PTS_BPF_X86_64_H

#include <asm/unistd.h>
#include <linux/bpf_perf_event.h>

#include "bpf/kernel.h"
#include "bpf/records.h"

#define PTS_BPF_SP 7
#define PTS_BPF_RED_ZONE 128
#define PTS_BPF_USER_LIMIT                                                                         \
	(1ULL << 56) /* No user address is higher, and no kernel address lower. */

static __always_inline bool in_kernel_mode(const struct bpf_perf_event_data *context)
{
	return !(context->regs.cs & 3);
}

static __always_inline __u64 thread_pointer(const struct task_struct *task)
{
	return task->thread.fsbase;
}

static __always_inline __u64 interrupted_address(const struct bpf_perf_event_data *context)
{
	return context->regs.rip;
}

static __always_inline __u64 interrupted_stack_pointer(const struct bpf_perf_event_data *context)
{
	return context->regs.rsp;
}

#define USER_REGISTER(task, name)                                                                  \
	({                                                                                         \
		__u64 value_ = 0;                                                                  \
		bpf_probe_read_kernel(&value_, sizeof(value_),                                     \
				      &((struct pt_regs *)bpf_task_pt_regs(task))->name);          \
		value_;                                                                            \
	})

static __always_inline __u64 user_stack_pointer(struct task_struct *task)
{
	return USER_REGISTER(task, rsp);
}

static __always_inline bool is_in_sched_yield(struct task_struct *task)
{
	return USER_REGISTER(task, orig_rax) == __NR_sched_yield;
}

/* Why a thread last left user mode. */
struct kernel_entry {
	bool is_exception; /* Or an interrupt; else it is a system call. */
	bool moves_data;   /* From or to the descriptor that is its first argument. */
	__u32 first_argument;
};

static __always_inline struct kernel_entry kernel_entry_of(struct task_struct *task)
{
	const __u64 early_calls = 1ULL << __NR_read | 1ULL << __NR_write | 1ULL << __NR_pread64 |
				  1ULL << __NR_pwrite64 | 1ULL << __NR_readv | 1ULL << __NR_writev |
				  1ULL << __NR_sendfile;
	__u64 call = USER_REGISTER(task, orig_rax);

	return (struct kernel_entry){
		call == ~0ULL,
		call < 64 ? early_calls >> call & 1
			  : call - __NR_fsync <= __NR_fdatasync - __NR_fsync ||
				    call - __NR_preadv <= __NR_pwritev - __NR_preadv ||
				    call - __NR_copy_file_range <=
					    __NR_pwritev2 - __NR_copy_file_range,
		USER_REGISTER(task, rdi),
	};
}

/* As the thread last left user mode. Not inlined: a chain of calls has 512 bytes of stack. */
static __noinline __attribute__((unused)) void read_user_registers(struct task_struct *task,
								   __u64 *out)
{
	struct pt_regs regs;

	bpf_probe_read_kernel(&regs, sizeof(regs), (void *)bpf_task_pt_regs(task));
	out[0] = regs.rax;
	out[1] = regs.rdx;
	out[2] = regs.rcx;
	out[3] = regs.rbx;
	out[4] = regs.rsi;
	out[5] = regs.rdi;
	out[6] = regs.rbp;
	out[7] = regs.rsp;
	out[8] = regs.r8;
	out[9] = regs.r9;
	out[10] = regs.r10;
	out[11] = regs.r11;
	out[12] = regs.r12;
	out[13] = regs.r13;
	out[14] = regs.r14;
	out[15] = regs.r15;
	out[16] = regs.rip;
}

#endif
