/*
 * Keeps the shim with a program whose wrapper script assigns LD_PRELOAD, and sees a shell off. All
 * of this may run in the child of a vfork(), so it allocates nothing.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "mpi-shim/errno_guard.h"
#include "mpi-shim/launchers/presence.h"
#include "mpi-shim/launchers/variables.h"
#include "mpi-shim/link.h"

#define MOST_STACK_BYTES ((size_t)32 << 10)

typedef int exec_function(const char *, char *const *, char *const *);

static struct {
	exec_function *execve, *execvpe;
	int (*execv)(const char *, char *const *), (*execvp)(const char *, char *const *);
	__attribute__((noreturn)) void (*exit)(int);
} next;

/* Another library's constructor may call us before this one has run. */
__attribute__((constructor)) static void find_next(void)
{
	PTS_KEEP_ERRNO;

	if (next.exit)
		return;
	pts_shim_path();
	next.execve = dlsym(RTLD_NEXT, "execve");
	next.execvpe = dlsym(RTLD_NEXT, "execvpe");
	next.execv = dlsym(RTLD_NEXT, "execv");
	next.execvp = dlsym(RTLD_NEXT, "execvp");
	next.exit = dlsym(RTLD_NEXT, "_exit");
}

/* Who unsets or empties LD_PRELOAD wants no library at all, and gets none. */
static char *const *preload_without_shim(char *const *environment)
{
	char *const *found = NULL;
	bool in_job = false;

	find_next();
	for (; environment && *environment; environment++) {
		const char *preloads = pts_after(*environment, PTS_PRELOAD_IS);

		if (preloads)
			found = *preloads && !pts_names_shim(preloads) ? environment : NULL;
		in_job |= pts_after(*environment, PTS_ENV_JOB "=") != NULL;
	}
	return in_job ? found : NULL;
}

static int exec_with_shim(exec_function *exec, const char *file, char *const *words,
			  char *const *environment)
{
	char *const *preload = preload_without_shim(environment);
	size_t count = 0;

	if (!preload)
		return exec(file, words, environment);
	while (environment[count++])
		continue;
	size_t list_size = count * sizeof(*environment);
	size_t size = list_size + strlen(*preload) + strlen(pts_shim_path()) + sizeof(":");

	if (size > MOST_STACK_BYTES)
		return exec(file, words, environment);
	char **copy = alloca(size), *entry = (char *)(copy + count);

	memcpy(copy, environment, list_size);
	stpcpy(stpcpy(stpcpy(entry, *preload), ":"), pts_shim_path());
	copy[preload - environment] = entry;
	return exec(file, words, copy);
}

PTS_EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
	find_next();
	return exec_with_shim(next.execve, path, argv, envp);
}

PTS_EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
	find_next();
	return exec_with_shim(next.execvpe, file, argv, envp);
}

PTS_EXPORTED int execv(const char *path, char *const argv[])
{
	return preload_without_shim(environ) ? exec_with_shim(next.execve, path, argv, environ)
					     : next.execv(path, argv);
}

PTS_EXPORTED int execvp(const char *file, char *const argv[])
{
	return preload_without_shim(environ) ? exec_with_shim(next.execvpe, file, argv, environ)
					     : next.execvp(file, argv);
}

/* dash ends by this, and runs no exit handler. */
PTS_EXPORTED void _exit(int status)
{
	find_next();
	pts_presence_end();
	next.exit(status);
}
