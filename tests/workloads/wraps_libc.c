/* Replaces functions as a sanitizer does, and fails if one is entered where that is not safe. */
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "own_clock.h"

static long outside_handlers(long result)
{
	stack_t stack;

	if (sigaltstack(NULL, &stack) || stack.ss_flags & SS_ONSTACK)
		abort();
	return result;
}

int own_clock_gettime(clockid_t clock, struct timespec *now) __asm__("clock_gettime");
int own_getrusage(int who, struct rusage *usage) __asm__("getrusage");
int own_prctl(int option, long first) __asm__("prctl");
int own_clone(void) __asm__("clone");

int own_clock_gettime(clockid_t clock, struct timespec *now)
{
	return (int)outside_handlers(syscall(SYS_clock_gettime, clock, now));
}

int own_getrusage(int who, struct rusage *usage)
{
	return (int)outside_handlers(syscall(SYS_getrusage, who, usage));
}

int own_prctl(int option, long first)
{
	return (int)outside_handlers(syscall(SYS_prctl, option, first, 0, 0, 0));
}

int own_clone(void)
{
	abort();
}

int main(void)
{
	compute_for(0.2);
	return 0;
}
