/* The exported names. They touch no argument, so one stub suits every signature and ABI. */
#include "mpi-shim/backend.h"

/* Leaves the offset of the thread-local data in r11. */
.macro begin_stub symbol, number
	.p2align 4
	.globl pts_stub_\symbol
	.type pts_stub_\symbol, @function
	.symver pts_stub_\symbol, \symbol@PTSAMPLE_LINKED
pts_stub_\symbol:
.Lstub_\symbol:
	.cfi_startproc
	mov pts_shim_tls@gottpoff(%rip), %r11
	movl $\number, %fs:PTS_TLS_NAME(%r11)
.endm

.macro end_stub symbol, number
	mov pts_front_targets + 8 * \number(%rip), %r11
	test %r11, %r11
	jz find_target
	jmp *%r11
	.size pts_stub_\symbol, . - pts_stub_\symbol

	.globl pts_probe_\symbol
	.type pts_probe_\symbol, @gnu_indirect_function
	.symver pts_probe_\symbol, \symbol@@PTSAMPLE_PROBED
pts_probe_\symbol:
	mov $\number, %edi
	lea .Lstub_\symbol(%rip), %rsi
	jmp pts_front_probe
	.cfi_endproc
	.size pts_probe_\symbol, . - pts_probe_\symbol
.endm

.macro c_name symbol, number
	begin_stub \symbol, \number
	end_stub \symbol, \number
.endm

/* The binding will call the C function, whose wrapper takes the call site from this note. */
.macro fortran_name symbol, number, function
	begin_stub \symbol, \number
	movl $\function, %fs:PTS_TLS_FORTRAN_FUNCTION(%r11)
	mov %rsp, %fs:PTS_TLS_FORTRAN_SLOT(%r11)
	mov (%rsp), %r10
	mov %r10, %fs:PTS_TLS_FORTRAN_RETURN(%r11)
	end_stub \symbol, \number
.endm

#define SAVED_BYTES (8 * 16 + 7 * 8) /* With the return address, a multiple of 16. */

	.text
	.type find_target, @function
find_target:
	.cfi_startproc
	sub $SAVED_BYTES, %rsp
	.cfi_adjust_cfa_offset SAVED_BYTES
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	movups %xmm\n, 16 * \n(%rsp)
	.endr
	.set .Lplace, 8 * 16
	.irp register, rdi, rsi, rdx, rcx, r8, r9, rax
	mov %\register, .Lplace(%rsp)
	.set .Lplace, .Lplace + 8
	.endr

	mov SAVED_BYTES(%rsp), %rdi
	call pts_front_find_target
	mov %rax, %r11

	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	movups 16 * \n(%rsp), %xmm\n
	.endr
	.set .Lplace, 8 * 16
	.irp register, rdi, rsi, rdx, rcx, r8, r9, rax
	mov .Lplace(%rsp), %\register
	.set .Lplace, .Lplace + 8
	.endr
	add $SAVED_BYTES, %rsp
	.cfi_adjust_cfa_offset -SAVED_BYTES
	jmp *%r11
	.cfi_endproc
	.size find_target, . - find_target

#include "mpi-shim/stubs.inc"

	.section .note.GNU-stack, "", @progbits
