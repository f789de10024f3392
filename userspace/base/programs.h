/* What a word of a command names. Inline, as the shim links none of our objects. */
#ifndef PTS_BASE_PROGRAMS_H
#define PTS_BASE_PROGRAMS_H

#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"

static inline bool pts_is_launcher(const char *word)
{
	static const char *const prefixes[] = { "mpirun", "mpiexec", "orterun", "prterun", "srun" };

	for (size_t i = 0; i < PTS_COUNT(prefixes); i++)
		if (!strncmp(basename(word), prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

/* A launcher, or one of its daemons. name is the kernel's for a process, of at most 15 bytes. */
static inline bool pts_starts_ranks(const char *name)
{
	static const char *const others[] = {
		"orted",      "prted", "prte",	"hydra_pmi_proxy", "pmi_proxy",
		"slurmstepd", "aprun", "jsrun", "palsd",	   "flux-shell",
	};

	for (size_t i = 0; i < PTS_COUNT(others); i++)
		if (!strcmp(name, others[i]))
			return true;
	return pts_is_launcher(name);
}

static inline bool pts_is_executable(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

static inline bool pts_is_program(const char *word)
{
	if (pts_is_executable(word))
		return true;
	for (const char *at = getenv("PATH") ?: ""; *at && !strchr(word, '/');) {
		char path[PATH_MAX];
		int length = (int)strcspn(at, ":");

		snprintf(path, sizeof(path), "%.*s/%s", length, at, word);
		if (pts_is_executable(path))
			return true;
		at += length + (at[length] == ':');
	}
	return false;
}

#endif
