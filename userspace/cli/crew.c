#include "cli/crew.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/programs.h"
#include "base/progress.h"
#include "base/system.h"
#include "launch/suitable_mpi.h"
#include "relay/protocol.h"

#define JOIN_NS (20 * PTS_NS_PER_S)
#define JOIN_NS_PER_PROCESS (20 * PTS_NS_PER_MS)
#define POLL_MS 200

bool pts_crew_is_expected(struct pts_identity *identity)
{
	return !getenv("SLURM_PTY_PORT") && !isatty(STDIN_FILENO) &&
	       pts_identity_of(0, identity) == PTS_IDENTITY_FOUND && identity->size != 1;
}

static bool writes_to_terminal(long pid)
{
	char path[64], target[64] = "";

	snprintf(path, sizeof(path), "/proc/%ld/fd/2", pid);
	return readlink(path, target, sizeof(target) - 1) > 0 &&
	       (strstr(target, "/dev/pts/") == target || strstr(target, "/dev/tty") == target);
}

bool pts_crew_has_terminal(void)
{
	char line[256];

	for (long pid = getppid(); pts_read_line(line, sizeof(line), "/proc/%ld/stat", pid);) {
		char *name = strchr(line, '('), *end = strrchr(line, ')');

		if (!name || !end)
			break;
		*end = '\0';
		if (pts_is_launcher(name + 1))
			return writes_to_terminal(pid);
		pid = strtol(end + strlen(") S "), NULL, 10);
	}
	return false;
}

static int start_relay(struct pts_crew *crew, const char *mpi, struct pts_err *err)
{
	char name[32];

	snprintf(name, sizeof(name), "ptsample-relay-%s", mpi);

	int rc = pts_start_helper(name, &crew->relay, &crew->socket, err);

	if (rc == -ENOENT)
		return pts_fail(err, rc, "ptsample was built without %s; build it with MPICC set",
				mpi);
	return rc;
}

static int receive(const struct pts_crew *crew, void *message, size_t size, int64_t deadline)
{
	PTS_TASK("waiting for the other processes", 0);

	while (poll(&(struct pollfd){ crew->socket, POLLIN }, 1, POLL_MS) <= 0) {
		if (pts_clock_ns(CLOCK_MONOTONIC) > deadline)
			return -ETIMEDOUT;
		pts_progress_add(0);
	}
	return recv(crew->socket, message, size, 0) == (ssize_t)size ? 0 : -EPIPE;
}

static int greet(struct pts_crew *crew, const struct pts_identity *identity, const char *mpi,
		 struct pts_err *err)
{
	const int64_t patience = JOIN_NS + identity->size * JOIN_NS_PER_PROCESS;
	struct pts_greeting greeting;
	int rc = receive(crew, &greeting, sizeof(greeting),
			 pts_clock_ns(CLOCK_MONOTONIC) + patience);

	if (rc == -ETIMEDOUT) {
		kill(crew->relay, SIGKILL);
		return pts_fail(err, rc, "the others did not join within %.0f s; run it in all",
				pts_seconds(patience));
	}
	if (rc)
		return pts_fail(err, rc, "%s did not start under this launcher; use its mpirun",
				mpi);
	if (!greeting.size)
		return pts_fail(err, -ENOENT,
				"the library of %s is not found; add its folder to LD_LIBRARY_PATH",
				mpi);
	if (greeting.size == 1 || greeting.rank != identity->rank ||
	    (identity->size && greeting.size != identity->size))
		return pts_fail(err, -EPROTO,
				"the processes do not form one world of %s; use its mpirun", mpi);
	crew->rank = greeting.rank;
	crew->size = greeting.size;
	return 0;
}

static bool is_within_script(const struct pts_identity *identity)
{
	struct pts_identity parent;

	return pts_identity_of(getppid(), &parent) == PTS_IDENTITY_FOUND &&
	       parent.world == identity->world && parent.rank == identity->rank;
}

int pts_crew_join(struct pts_crew *crew, const struct pts_identity *identity, struct pts_err *err)
{
	const char *mpi = pts_suitable_mpi();

	if (!mpi)
		return pts_fail(err, -ENOTSUP,
				"the launcher offers no MPI; give srun --mpi=pmix or --mpi=pmi2");
	/* A launcher's process can start MPI only once, and only if all the others do. */
	if (is_within_script(identity))
		return pts_fail(err, -ENOTSUP,
				"a script runs it, and may need MPI itself; start it with exec");
	return start_relay(crew, mpi, err) ?: greet(crew, identity, mpi, err);
}

/* A launcher takes it for a crash if its process ends before MPI_Finalize. */
void pts_crew_leave(struct pts_crew *crew)
{
	if (!crew->relay)
		return;
	close(crew->socket);
	waitpid(crew->relay, NULL, 0);
	crew->relay = 0;
}

static int fail_as_voted(const struct pts_crew *crew, const struct pts_vote *vote,
			 struct pts_err *err)
{
	const bool is_gone = vote->stance == PTS_STANCE_GONE;

	if (crew->rank != (is_gone && !vote->rank))
		err->text[0] = '\0';
	else if (is_gone)
		pts_err_set(err, "process %d of the merge died; see that it has enough memory",
			    vote->rank);
	else
		pts_err_set(err, "%s", vote->data);
	return -ECANCELED;
}

static int hold_round(struct pts_crew *crew, int rc, struct pts_vote *vote, struct pts_err *err)
{
	vote->stance = rc ? PTS_STANCE_OBJECTS : PTS_STANCE_AGREES;
	if (rc) {
		struct utsname system;

		uname(&system);
		snprintf(vote->data, sizeof(vote->data), "process %d on %s: %s", crew->rank,
			 system.nodename, err->text);
	}
	if (send(crew->socket, vote, sizeof(*vote), MSG_NOSIGNAL) < 0 ||
	    receive(crew, vote, sizeof(*vote), INT64_MAX))
		return pts_fail(err, -EPIPE, "MPI failed in process %d; merge without a launcher",
				crew->rank);
	return vote->stance == PTS_STANCE_AGREES ? 0 : fail_as_voted(crew, vote, err);
}

int pts_crew_agree(struct pts_crew *crew, int rc, struct pts_err *err)
{
	struct pts_vote vote = { 0 };

	return hold_round(crew, rc, &vote, err);
}

int pts_crew_spread(struct pts_crew *crew, int rc, void *bytes, size_t size, struct pts_err *err)
{
	struct pts_vote vote = { 0 };

	if (rc)
		return hold_round(crew, rc, &vote, err);
	for (size_t at = 0; !rc && at < size; at += sizeof(vote.data)) {
		size_t part = MIN(size - at, sizeof(vote.data));

		if (!crew->rank)
			memcpy(vote.data, (char *)bytes + at, part);
		rc = hold_round(crew, 0, &vote, err);
		if (!rc)
			memcpy((char *)bytes + at, vote.data, part);
	}
	return rc;
}
