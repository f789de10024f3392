#include "mpi-shim/connect.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/message.h"
#include "mpi-shim/backend.h"
#include "mpi-shim/objects.h"
#include "mpi-shim/summon.h"

/* A stopped agent must not hang the job. */
#define PATIENCE_S 10
/* An agent that is just ending hangs up on those who wait for it; the next one will not. */
#define MOST_HANG_UPS 3

#define FAREWELL_MS 1000

static bool is_trusted(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid();
}

static int reach_agent(void)
{
	const char *job = getenv(PTS_ENV_JOB);
	const struct timeval patience = { .tv_sec = PATIENCE_S };
	struct sockaddr_un address;

	if (!job)
		return -1;
	socklen_t size = pts_link_address(job, &address);
	PTS_AUTO(fd) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) ||
	    TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, size)) || !is_trusted(fd))
		return -1;
	return pts_move_fd(&fd);
}

static bool send_hello(int fd, struct pts_hello *hello, int memory_fd)
{
	hello->version = PTS_LINK_VERSION;
	hello->pid = getpid();
	return !pts_message_send(fd, hello, sizeof(*hello), memory_fd);
}

/* The deadline is fixed, since a job's periodic signal would restart a timeout for ever. */
static bool await_welcome(int fd, struct pts_welcome *welcome)
{
	int64_t deadline = pts_clock_ns(CLOCK_MONOTONIC) + PATIENCE_S * PTS_NS_PER_S;
	struct pollfd answer = { .fd = fd, .events = POLLIN };

	while (poll(&answer, 1, 100) <= 0)
		if (pts_clock_ns(CLOCK_MONOTONIC) > deadline)
			return false;
	return recv(fd, welcome, sizeof(*welcome), MSG_DONTWAIT) == sizeof(*welcome);
}

static bool summon_agent(void)
{
	const char *job = getenv(PTS_ENV_JOB);
	char library[PATH_MAX], program[PATH_MAX + sizeof("/" PTS_AGENT_FILE)];
	struct pts_object self;

	if (!job || !getenv(PTS_ENV_FOLDER) || !getenv(PTS_ENV_OPTIONS) ||
	    !pts_object_at((uintptr_t)summon_agent, &self) || !realpath(self.path, library))
		return false;
	*strrchr(library, '/') = '\0';
	snprintf(program, sizeof(program), "%s/" PTS_AGENT_FILE, library);
	return pts_summon_agent(job, program);
}

/* Starts the node's agent if there is none. Returns the connection, or -1. */
static int join_agent(struct pts_hello *hello, int memory_fd, struct pts_welcome *welcome)
{
	int64_t deadline = pts_clock_ns(CLOCK_MONOTONIC) + PATIENCE_S * PTS_NS_PER_S;
	int hang_ups = 0;

	while (hang_ups < MOST_HANG_UPS && pts_clock_ns(CLOCK_MONOTONIC) < deadline) {
		errno = 0;
		PTS_AUTO(fd) int fd = reach_agent();

		if (fd < 0 && (errno != ECONNREFUSED || !summon_agent()))
			return -1;
		if (fd >= 0 && send_hello(fd, hello, memory_fd) && await_welcome(fd, welcome))
			return pts_move_fd(&fd);
		hang_ups += fd >= 0;
	}
	return -1;
}

static char *thread_pointer(void)
{
	char *pointer;

	__asm__("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

bool pts_connect_rank(int memory_fd, struct pts_descriptor *link, struct pts_welcome *welcome)
{
	struct pts_hello hello = {
		.role = PTS_HELLO_RANK,
		.state_tls_offset = (char *)&pts_shim_tls.state - thread_pointer(),
	};
	PTS_AUTO(fd) int fd = join_agent(&hello, memory_fd, welcome);

	if (fd < 0)
		return false;
	*link = pts_descriptor_adopt(pts_move_fd(&fd));
	return true;
}

bool pts_connect_markers(int memory_fd, struct pts_welcome *welcome)
{
	struct pts_hello hello = { .role = PTS_HELLO_MARKERS };
	PTS_AUTO(fd) int fd = join_agent(&hello, memory_fd, welcome);

	return fd >= 0;
}

bool pts_connect_started(void)
{
	struct pts_hello hello = { .role = PTS_HELLO_STARTED };
	struct pts_welcome welcome;
	PTS_AUTO(fd) int fd = join_agent(&hello, -1, &welcome);

	return fd >= 0;
}

static void await_hang_up(enum pts_hello_role role, int64_t patience_ns)
{
	int64_t deadline = pts_clock_ns(CLOCK_MONOTONIC) + patience_ns;
	struct pts_hello hello = { .role = role };
	PTS_AUTO(fd) int fd = reach_agent();

	if (fd < 0 || !send_hello(fd, &hello, -1))
		return;
	while (poll(&(struct pollfd){ fd, POLLIN }, 1, 100) <= 0 &&
	       pts_clock_ns(CLOCK_MONOTONIC) < deadline)
		continue;
}

void pts_connect_loaded(void)
{
	await_hang_up(PTS_HELLO_LOADED, PATIENCE_S * PTS_NS_PER_S);
}

void pts_connect_leaving(void)
{
	await_hang_up(PTS_HELLO_LEAVING, FAREWELL_MS * PTS_NS_PER_MS);
}

void pts_connect_note(const char *format, ...)
{
	struct pts_hello hello = { .role = PTS_HELLO_NOTE };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(hello.text, sizeof(hello.text), format, arguments);
	va_end(arguments);

	PTS_AUTO(fd) int fd = reach_agent();
	if (fd >= 0)
		send_hello(fd, &hello, -1);
}
