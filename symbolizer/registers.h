/* What the unwinder must know of the processor. */
#ifndef PTS_SYMBOLIZER_REGISTERS_H
#define PTS_SYMBOLIZER_REGISTERS_H

#include <stdint.h>

#if defined(__x86_64__)
/* DWARF's numbering: rax rdx rcx rbx rsi rdi rbp rsp r8..r15 rip. */
enum {
	PTS_REG_RESULT = 0, /* Of a system call. */
	PTS_REG_FP = 6,
	PTS_REG_SP = 7,
	PTS_REG_PC = 16,
	PTS_REG_COUNT
};
/* What a caller gets back from a call: rbx rbp r12..r15, and its own place. */
#define PTS_PRESERVED_REGISTERS                                                                    \
	{                                                                                          \
		3, PTS_REG_FP, 12, 13, 14, 15, PTS_REG_PC                                          \
	}
#define PTS_PRESERVED_COUNT 7
#define PTS_ELF_MACHINE 62 /* EM_X86_64 */
#else
#error "ptsample has no register set for this processor"
#endif

struct pts_registers {
	uint64_t value[PTS_REG_COUNT];
};

#endif
