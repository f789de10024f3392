#include "launch/program_name.h"

#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"

static bool is_launcher(const char *word)
{
	static const char *const prefixes[] = { "mpirun", "mpiexec", "orterun", "prterun", "srun" };

	for (size_t i = 0; i < PTS_COUNT(prefixes); i++)
		if (!strncmp(basename(word), prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

static bool is_executable(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

static bool is_program(const char *word)
{
	if (is_executable(word))
		return true;
	for (const char *at = getenv("PATH") ?: ""; *at && !strchr(word, '/');) {
		char path[PATH_MAX];
		int length = (int)strcspn(at, ":");

		snprintf(path, sizeof(path), "%.*s/%s", length, at, word);
		if (is_executable(path))
			return true;
		at += length + (at[length] == ':');
	}
	return false;
}

const char *pts_program_name(char *const *command)
{
	if (is_launcher(command[0]))
		for (char *const *word = command + 1; *word; word++)
			if (is_program(*word))
				return basename(*word);
	return basename(command[0]);
}
