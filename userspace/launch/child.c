#include "launch/child.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/job_signals.h"
#include "base/message.h"
#include "launch/preload.h"

/* Job control needs no help: we share a process group. */
static sigset_t relayed_signals(void)
{
	sigset_t set = pts_job_signals();

	sigaddset(&set, SIGURG);
	return set;
}

static _Noreturn void become_command(int gate, char **command, const char *preload)
{
	char go;

	if (!pts_message_receive(gate, &go, sizeof(go), NULL)) {
		if (!pts_preload_export(preload))
			execvp(command[0], command);
		int code = -errno;

		pts_message_send(gate, &code, sizeof(code), -1);
	}
	_exit(PTS_EXIT_OWN_FAILURE);
}

int pts_child_prepare(struct pts_child *child, char **command, const char *preload,
		      struct pts_err *err)
{
	sigset_t blocked = relayed_signals();
	struct sigaction original_sigchld;
	int gate[2];

	*child = (struct pts_child){ .name = command[0] };
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate))
		return pts_fail(err, -errno, "cannot start %s: %m; raise ulimit -n", command[0]);
	sigaddset(&blocked, SIGCHLD);
	sigprocmask(SIG_BLOCK, &blocked, &child->original_mask);
	/* Were SIGCHLD ignored, the kernel would discard the exit status. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &original_sigchld);
	child->pid = fork();
	if (!child->pid) {
		close(gate[0]);
		sigaction(SIGCHLD, &original_sigchld, NULL);
		sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
		become_command(gate[1], command, preload);
	}
	int rc = child->pid < 0 ? -errno : pts_witness_start(&child->witness);

	close(gate[1]);
	child->gate = gate[0];
	if (!rc)
		return 0;
	pts_child_cancel(child);
	return pts_fail(err, rc, "cannot start %s: %m; raise ulimit -u", command[0]);
}

static void stop_relaying(struct pts_child *child)
{
	sigset_t relayed = relayed_signals();

	pts_witness_stop(&child->witness);
	/* One that ended the job must not end us before the summary. */
	while (sigtimedwait(&relayed, NULL, &(struct timespec){ 0 }) > 0)
		continue;
	sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
}

void pts_child_cancel(struct pts_child *child)
{
	close(child->gate);
	if (child->pid > 0)
		waitpid(child->pid, NULL, 0);
	stop_relaying(child);
}

int pts_child_release(struct pts_child *child, struct pts_err *err)
{
	int code;

	/* The gate closes without a word on exec, or if a signal has killed the child already. */
	if (pts_message_send(child->gate, "", 1, -1) ||
	    pts_message_receive(child->gate, &code, sizeof(code), NULL)) {
		close(child->gate);
		return 0;
	}
	pts_child_cancel(child);
	if (code != -ENOENT)
		return pts_fail(err, code, "cannot run %s: %m; give a program that you may execute",
				child->name);
	if (!strchr(child->name, '/'))
		return pts_fail(err, code, "%s: command not found; check the name and your PATH",
				child->name);
	if (!access(child->name, F_OK))
		return pts_fail(err, code, "%s: its interpreter is not found; check its first line",
				child->name);
	return pts_fail(err, code, "%s: command not found; check the path", child->name);
}

int pts_child_wait(struct pts_child *child)
{
	sigset_t awaited = relayed_signals();
	int status = 0;

	sigaddset(&awaited, SIGCHLD);
	while (!waitpid(child->pid, &status, WNOHANG)) {
		int number = sigwaitinfo(&awaited, NULL);

		if (number > 0 && number != SIGCHLD && !pts_witness_got(&child->witness, number))
			kill(child->pid, number);
	}
	stop_relaying(child);
	return status;
}

int pts_child_exit_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

void pts_child_mirror_signal(int wait_status)
{
	if (!WIFSIGNALED(wait_status))
		return;
	sigset_t only;

	prctl(PR_SET_DUMPABLE, 0); /* A core of ours would overwrite the job's. */
	signal(WTERMSIG(wait_status), SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, WTERMSIG(wait_status));
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(WTERMSIG(wait_status));
}
