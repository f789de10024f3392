/*
 * secret_holder MODE: keeps one secret on its stack, one beyond the reach of a stack copy, and one
 * where a rank keeps its MPI state. Tells where on stdout, waits for stdin to close, and computes.
 *
 * dumpable, undumpable: sets that flag; as-is: leaves it; namespace: makes a user namespace;
 * execs N: execs itself N times first.
 */
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "own_clock.h"
#include "secret_holder.h"

static unsigned state = STATE_SECRET;
static __thread unsigned *volatile state_pointer;

static int change(const char *mode)
{
	if (!strcmp(mode, "namespace"))
		return unshare(CLONE_NEWUSER);
	if (!strcmp(mode, "as-is"))
		return 0;
	return prctl(PR_SET_DUMPABLE, strcmp(mode, "undumpable") != 0);
}

/* Half in user mode and half in the kernel. */
static void work(double seconds)
{
	compute_for(seconds / 2);
	for (double end = cpu_seconds() + seconds / 2; cpu_seconds() < end;)
		;
}

static DISTINCT int hold(const char *mode, const volatile void *far)
{
	volatile unsigned long long near = NEAR_SECRET;
	char byte;

	state_pointer = &state;
	work(0.01); /* Leaves the secret in the sampler's buffers while it may still be read. */
	if (change(mode))
		return 1;
	printf("%td %llu\n", (char *)&state_pointer - (char *)__builtin_thread_pointer(),
	       (unsigned long long)far);
	if (fflush(stdout) || read(STDIN_FILENO, &byte, 1))
		return 1;
	usleep(5000);
	work(0.1);
	state_pointer = NULL; /* Only outside MPI does a sleep take some of the stack along. */
	usleep(5000);
	return near != NEAR_SECRET;
}

int main(int argc, char **argv)
{
	volatile unsigned long long frame[1 << 15];
	long execs = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	char left[32];

	if (argc < 2)
		return 2;
	snprintf(left, sizeof(left), "%ld", execs - 1);
	if (execs > 0)
		return execl(argv[0], argv[0], argv[1], left, NULL);
	frame[1 << 14] = FAR_SECRET;
	return hold(argv[1], &frame[1 << 14]);
}
