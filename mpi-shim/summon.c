#include "mpi-shim/summon.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"
#include "mpi-shim/link.h"

#define STACK_SIZE ((size_t)64 << 10)
#define START_TIMEOUT_NS (10 * PTS_NS_PER_S)
#define PAUSE_MS 5

/* The C library's own: ThreadSanitizer takes every clone() for a fork, and aborts. */
__typeof__(clone) libc_clone __asm__("__clone");

/* The two children share our memory, so they call nothing that locks, allocates or is wrapped. */
struct errand {
	char **arguments, **environment;
	char *second_stack;
	int socket;
};

static int become_agent(void *context)
{
	const struct errand *errand = context;

	/* dup2() leaves the flag alone if the socket is number 0 already. */
	if (syscall(SYS_dup2, errand->socket, STDIN_FILENO) >= 0 &&
	    !syscall(SYS_fcntl, STDIN_FILENO, F_SETFD, 0))
		syscall(SYS_execve, errand->arguments[0], errand->arguments, errand->environment);
	return 1;
}

/* A child can end without a signal to its parent only if it never execs: hence one in between. */
static int go_between(void *context)
{
	const struct errand *errand = context;

	return libc_clone(become_agent, errand->second_stack, CLONE_VM | CLONE_VFORK, context) < 0;
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* With the rest, the agent would load the job's libraries and look like one of its ranks. */
static char **agents_environment(void)
{
	size_t count = 0;

	while (environ[count])
		count++;
	char **copy = calloc(count + 1, sizeof(*copy)), **next = copy;

	for (size_t i = 0; copy && i < count; i++)
		if (starts_with(environ[i], "PTSAMPLE_") ||
		    starts_with(environ[i], "LD_LIBRARY_PATH="))
			*next++ = environ[i];
	return copy;
}

static bool spawn_unseen(const char *program, int socket)
{
	PTS_AUTO(memory) char **environment = agents_environment();
	PTS_AUTO(memory) char *stacks = malloc(2 * STACK_SIZE);
	char *arguments[] = { (char *)program, PTS_SUMMONED_ARGUMENT, NULL };
	sigset_t all, original;

	if (!environment || !stacks)
		return false;
	struct errand errand = { arguments, environment, stacks + STACK_SIZE, socket };

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &original);
	pid_t child =
		libc_clone(go_between, stacks + 2 * STACK_SIZE, CLONE_VM | CLONE_VFORK, &errand);

	if (child > 0)
		waitpid(child, NULL, __WCLONE);
	pthread_sigmask(SIG_SETMASK, &original, NULL);
	return child > 0;
}

static bool start(const char *program)
{
	int64_t deadline = pts_clock_ns(CLOCK_MONOTONIC) + START_TIMEOUT_NS;
	struct pts_err report;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;
	PTS_AUTO(fd) int ours = ends[0];
	bool spawned = spawn_unseen(program, ends[1]);

	close(ends[1]);
	while (spawned && poll(&(struct pollfd){ ours, POLLIN }, 1, 100) <= 0)
		if (pts_clock_ns(CLOCK_MONOTONIC) > deadline)
			return false;
	return recv(ours, &report, sizeof(report), MSG_DONTWAIT) > 0 && !report.text[0];
}

/* An abstract name has one holder, and is free again even if that one is killed. */
static int hold_name(const char *name, int *fd)
{
	struct sockaddr_un address;
	socklen_t size = pts_link_address(name, &address);

	*fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	return *fd < 0 || bind(*fd, (struct sockaddr *)&address, size) ? errno : 0;
}

static bool is_free(const char *name)
{
	PTS_AUTO(fd) int fd = -1;

	return !hold_name(name, &fd);
}

bool pts_summon_agent(const char *job, const char *program)
{
	PTS_AUTO(fd) int turn = -1;
	char name[64];

	snprintf(name, sizeof(name), "%.50s-start", job);
	int error = hold_name(name, &turn);

	if (!error && is_free(job))
		return start(program);
	poll(NULL, 0, PAUSE_MS);
	return !error || error == EADDRINUSE;
}
