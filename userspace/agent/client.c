#include "agent/client.h"

#include <poll.h>
#include <sys/wait.h>

#include "agent/settings.h"
#include "base/cleanup.h"
#include "base/message.h"
#include "base/system.h"

#define START_TIMEOUT_MS 60000
#define FAREWELL_MS 1000
#define END_TIMEOUT_MS 10000

static bool becomes_readable(int fd, int timeout_ms)
{
	return TEMP_FAILURE_RETRY(poll(&(struct pollfd){ fd, POLLIN }, 1, timeout_ms)) > 0;
}

static int read_report(int reports, struct pts_err *err)
{
	int rc = pts_message_receive(reports, err, sizeof(*err), NULL);

	if (rc)
		return pts_fail(err, rc, "the agent died; if the kernel killed it, dmesg says why");
	return err->text[0] ? -EIO : 0;
}

int pts_agent_start(int *reports, struct pts_err *err)
{
	PTS_AUTO(fd) int socket = -1;
	pid_t first;
	int rc = pts_start_helper(PTS_AGENT_FILE, &first, &socket, err);

	if (rc)
		return rc;
	waitpid(first, NULL, 0); /* It forks the real one, and exits. */
	if (!becomes_readable(socket, START_TIMEOUT_MS))
		return pts_fail(err, -ETIMEDOUT,
				"the agent did not start; try another folder with -o");
	rc = read_report(socket, err);
	if (!rc)
		*reports = pts_move_fd(&socket);
	return rc;
}

/* Returns the connection, or -errno. */
static int reach(const char *job)
{
	struct sockaddr_un address;
	socklen_t length = pts_link_address(job, &address);
	PTS_AUTO(fd) int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (link < 0 || connect(link, (struct sockaddr *)&address, length))
		return -errno;
	return pts_link_peer(link, &(struct ucred){ 0 }) ? pts_move_fd(&link) : -EACCES;
}

void pts_agent_take_leave(const char *job)
{
	PTS_AUTO(fd) int link = reach(job);
	struct pts_hello hello = { PTS_LINK_VERSION, PTS_HELLO_LEAVING };

	if (link >= 0 && !pts_message_send(link, &hello, sizeof(hello), -1))
		becomes_readable(link, FAREWELL_MS);
}

int pts_agent_follow(const char *job, pid_t pid, struct pts_err *err)
{
	PTS_AUTO(fd) int link = reach(job);
	struct pts_hello hello = { PTS_LINK_VERSION, PTS_HELLO_LAUNCHER, pid };
	struct pts_welcome welcome;

	if (link < 0)
		return pts_fail(err, link, "cannot reach the agent: %m");
	int rc = pts_message_send(link, &hello, sizeof(hello), -1)
			 ?: pts_message_receive(link, &welcome, sizeof(welcome), NULL);

	return rc ? pts_fail(err, rc, "the agent cannot follow the command; it needs Linux 5.3")
		  : 0;
}

int pts_agent_wait(int reports, struct pts_err *err)
{
	if (!becomes_readable(reports, END_TIMEOUT_MS))
		return pts_fail(
			err, -ETIMEDOUT,
			"the agent has not finished: ranks have outlived the command, or it is "
			"stopped; run ptsample report once it has ended");
	int rc = read_report(reports, err);

	return rc ? pts_wrap(err, rc, "the recording is incomplete") : 0;
}
