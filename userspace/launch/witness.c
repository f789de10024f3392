#include "launch/witness.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"

/* A batch system signals the processes of a job one after another. */
#define PATIENCE_NS (20 * PTS_NS_PER_MS)

static _Noreturn void testify(int socket)
{
	int number;

	dup2(socket, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	prctl(PR_SET_NAME, "pts-witness"); /* `pkill ptsample` is meant for the launcher alone. */
	while (!pts_message_receive(STDIN_FILENO, &number, sizeof(number), NULL)) {
		sigset_t only;

		sigemptyset(&only);
		sigaddset(&only, number);
		bool got =
			sigtimedwait(&only, NULL, &(struct timespec){ 0, PATIENCE_NS }) == number;

		pts_message_send(STDIN_FILENO, &got, sizeof(got), -1);
	}
	_exit(0);
}

int pts_witness_start(struct pts_witness *witness)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;
	pid_t pid = fork();
	int rc = pid < 0 ? -errno : 0;

	if (!pid)
		testify(ends[1]);
	close(ends[1]);
	if (rc)
		close(ends[0]);
	else
		*witness = (struct pts_witness){ pid, ends[0] };
	return rc;
}

bool pts_witness_got(const struct pts_witness *witness, int signal_number)
{
	bool got;

	return !pts_message_send(witness->socket, &signal_number, sizeof(signal_number), -1) &&
	       !pts_message_receive(witness->socket, &got, sizeof(got), NULL) && got;
}

void pts_witness_stop(struct pts_witness *witness)
{
	if (!witness->pid)
		return;
	close(witness->socket);
	kill(witness->pid, SIGKILL);
	waitpid(witness->pid, NULL, 0);
	witness->pid = 0;
}
