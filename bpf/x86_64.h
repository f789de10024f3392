/* What the programs must know of the processor. */
#ifndef PTS_BPF_X86_64_H
#define PTS_BPF_X86_64_H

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

/* The registers as they were when the thread last left user mode. */
static __always_inline void read_user_registers(struct task_struct *task, __u64 *out)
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
