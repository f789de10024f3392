/*
 * The agent: one for each node and job. Whoever starts it holds the other end of its stdin, and
 * gets two reports there as struct pts_err, empty for success: one when it listens, one when it is
 * done.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

#include "agent/job_signals.h"
#include "agent/server.h"
#include "base/message.h"

/* The job's pipes, terminal and signals are none of ours: we must neither hold nor share them. */
static int leave_the_job(struct pts_err *err)
{
	struct rlimit files;
	int null = open("/dev/null", O_WRONLY);

	if (null < 0 || dup2(null, STDOUT_FILENO) < 0 || dup2(null, STDERR_FILENO) < 0 ||
	    chdir("/"))
		return pts_fail(err, -errno, "cannot detach the agent from the job: %m");
	closefrom(STDERR_FILENO + 1);
	unsetenv("LD_PRELOAD");
	setsid();
	pid_t child = fork();

	if (child < 0)
		return pts_fail(err, -errno, "cannot start the agent: %m; raise ulimit -u");
	if (child)
		_exit(0);

	sigset_t meant_for_the_job = pts_job_signals();

	sigprocmask(SIG_SETMASK, &meant_for_the_job, NULL); /* The loader inherits this. */
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_IGN);
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	return 0;
}

static void report(int rc, struct pts_err *err)
{
	if (!rc)
		*err = (struct pts_err){ "" };
	pts_message_send(STDIN_FILENO, err, sizeof(*err), -1);
}

int main(void)
{
	PTS_AUTO(server) struct pts_server *server = NULL;
	struct pts_settings settings;
	struct pts_err err = { "" };

	if (pts_settings_import(&settings, &err)) {
		fprintf(stderr, PTS_AGENT_FILE ": %s\n", err.text);
		return 2;
	}
	int rc = leave_the_job(&err) ?: pts_server_start(&settings, &server, &err);

	report(rc, &err);
	if (rc)
		return 1;
	rc = pts_server_run(server, &err);
	report(rc, &err);
	return rc != 0;
}
