/*
 * Calls a tiny function for as long as that has a breakpoint, or for at most so many calls. Prints
 * the calls, and what each took.
 */
#include <stdio.h>
#include <stdlib.h>

#include "../own_clock.h"
#include "../steer/gate.h"

#define BREAKPOINT 0xcc

/* An entry that the kernel emulates, as most are. */
void tiny(void);
extern const volatile unsigned char tiny_code[] __asm__("tiny");
__asm__(".pushsection .text\n"
	".globl tiny; .type tiny, @function\n"
	"tiny: .cfi_startproc; push %rbx; .cfi_adjust_cfa_offset 8\n"
	"pop %rbx; .cfi_adjust_cfa_offset -8; ret; .cfi_endproc; .size tiny, . - tiny\n"
	".popsection");

int main(int argc, char **argv)
{
	long most = strtol(argv[1], NULL, 10), calls = 0;

	if (argc > 2)
		gate(argv[2], "start");

	double start = cpu_seconds();

	for (; calls < most && tiny_code[0] == BREAKPOINT; calls++)
		tiny();
	printf("calls %ld\nns %.0f\n", calls, 1e9 * (cpu_seconds() - start) / (double)(calls ?: 1));
	return 0;
}
