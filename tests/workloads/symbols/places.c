/* Spends its time in the place that its first argument names. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "spin.h"

static DISTINCT void unexported(void)
{
	compute_for(SPIN_S);
}

DISTINCT void exported(void)
{
	unexported();
}

static DISTINCT void handler(int number)
{
	(void)number;
	compute_for(SPIN_S);
}

static DISTINCT void interrupted(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
}

static DISTINCT void read_time(void)
{
	while (cpu_seconds() < SPIN_S)
		for (int i = 0; i < 10000; i++)
			read_clock(CLOCK_MONOTONIC_COARSE);
}

static DISTINCT void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		compute_for(SPIN_S);
}

static int run_plugin(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		return 1;

	void (*enter)(void) = (void (*)(void))dlsym(library, "enter");

	printf("%p\n", (void *)enter);
	enter();
	return dlclose(library);
}

int main(int count, char **words)
{
	if (count < 2)
		return 2;
	if (strcmp(words[1], "plugins") == 0)
		return count != 4 || run_plugin(words[2]) || run_plugin(words[3]);
	if (strcmp(words[1], "signal") == 0)
		interrupted();
	else if (strcmp(words[1], "vdso") == 0)
		read_time();
	else if (strcmp(words[1], "deep") == 0)
		descend(2000);
	else
		exported();
	return 0;
}
