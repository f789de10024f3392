/* What the probes' program must know of the processor. */
#ifndef PTS_BPF_PROBES_X86_64_H
#define PTS_BPF_PROBES_X86_64_H

#include "bpf/x86_64.h"

static __always_inline __u64 stack_pointer_at(const struct pt_regs *registers)
{
	return registers->rsp;
}

/* Conditions come in pairs, of which the odd one is the opposite. */
static __always_inline bool jumps(const struct pt_regs *registers, __u32 condition)
{
	__u64 flags = registers->eflags;
	__u32 carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1;
	__u32 sign = flags >> 7 & 1, overflow = flags >> 11 & 1, less = sign ^ overflow;
	__u32 holding = overflow | carry << 1 | zero << 2 | (carry | zero) << 3 | sign << 4 |
			parity << 5 | less << 6 | (less | zero) << 7;

	return (holding >> (condition >> 1) ^ condition) & 1;
}

#endif
