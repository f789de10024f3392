/* Lets a test hold a workload at a known point, so that neither relies on the other's speed. */
#ifndef GATE_H
#define GATE_H

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static inline int gate_is_open(const char *folder, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return !access(path, F_OK);
}

/* Prints "at NAME", and sleeps until folder has a file of that name. */
static inline void gate(const char *folder, const char *name)
{
	printf("at %s\n", name);
	fflush(stdout);
	while (!gate_is_open(folder, name))
		usleep(5000);
}

#endif
