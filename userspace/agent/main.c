/*
 * The agent: one for each node and job. Whoever starts it holds the other end of its stdin, and
 * gets two reports there as struct pts_err, empty for success: one when it listens, one when it is
 * done.
 */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

#include "agent/server.h"
#include "base/job_signals.h"
#include "base/message.h"
#include "mpi-shim/identity.h"
#include "mpi-shim/summon.h"
#include "recording/spare_folder.h"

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

	/* A batch system signals us with the job, which may then run on: we write, and stay. */
	sigset_t meant_for_the_job = pts_job_signals();

	sigprocmask(SIG_SETMASK, &meant_for_the_job, NULL); /* The loader inherits this. */
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_IGN);
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	return 0;
}

/* The rank that started us may be bound to one core, and must not bear our cost alone. */
static void leave_the_ranks_cores(void)
{
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), &all);
}

/* Only this node knows its name, and stderr is the only way from here to the user. */
static void choose_folder(struct pts_settings *settings, char spare[PATH_MAX])
{
	char host[HOST_NAME_MAX + 1] = "";
	struct pts_err warning;

	if (!pts_spare_folder_take(settings->job, settings->folder, spare))
		return;
	gethostname(host, sizeof(host) - 1);
	pts_err_set(&warning, "%s does not share %s; afterwards, copy %s:%s/* there", host,
		    settings->folder, host, spare);
	fprintf(stderr, "ptsample: warning: %s\n", warning.text);
	settings->folder = spare;
}

static void report(int rc, struct pts_err *err)
{
	if (!rc)
		*err = (struct pts_err){ "" };
	pts_message_send(STDIN_FILENO, err, sizeof(*err), -1);
}

int main(int argc, char **argv)
{
	bool is_summoned = argc > 1 && !strcmp(argv[1], PTS_SUMMONED_ARGUMENT);
	struct pts_identity starter;
	char spare[PATH_MAX];
	PTS_AUTO(server) struct pts_server *server = NULL;
	struct pts_settings settings = { .job_is_running = is_summoned };
	struct pts_err err = { "" };

	if (pts_settings_import(&settings, &err)) {
		fprintf(stderr, PTS_AGENT_FILE ": %s\n", err.text);
		return 2;
	}
	if (is_summoned || pts_identity_of(0, &starter) == PTS_IDENTITY_FOUND)
		leave_the_ranks_cores();
	choose_folder(&settings, spare);
	pts_pace_join(&settings.pace, pts_clock_ns(CLOCK_REALTIME));

	int rc = leave_the_job(&err) ?: pts_server_start(&settings, &server, &err);

	report(rc, &err);
	if (rc)
		return 1;
	rc = pts_server_run(server, &err);
	report(rc, &err);
	return rc != 0;
}
