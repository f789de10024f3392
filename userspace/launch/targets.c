#include "launch/targets.h"

#include <envz.h>
#include <fcntl.h>

#include "agent/procfs.h"
#include "base/programs.h"
#include "base/system.h"
#include "mpi-shim/identity.h"
#include "mpi-shim/link.h"

#define KERNEL_THREAD_FLAG 0x00200000 /* PF_KTHREAD */

struct survey {
	struct pts_targets *targets;
	bool has_launcher, has_rank;
};

static FILE *open_file(pid_t pid, const char *file)
{
	char path[96];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	return fopen(path, "re");
}

char *pts_target_read(pid_t pid, const char *file, size_t *size)
{
	PTS_AUTO(file) FILE *in = open_file(pid, file);
	PTS_AUTO(memory) char *data = NULL;
	FILE *out = in ? open_memstream(&data, size) : NULL;

	if (!out)
		return NULL;
	for (int byte; (byte = getc(in)) != EOF;)
		putc(byte, out);
	return fclose(out) ? NULL : PTS_MOVE(data);
}

bool pts_target_is_open(pid_t pid)
{
	PTS_AUTO(file) FILE *maps = open_file(pid, "maps");

	return maps && getc(maps) != EOF;
}

int pts_pids_add(pts_pids *pids, pid_t pid, struct pts_err *err)
{
	pid_t *slot = PTS_PUSH(pids);

	if (!slot)
		return pts_fail_memory(err);
	*slot = pid;
	return 0;
}

static int add_children(pts_pids *pids, pid_t pid, struct pts_err *err)
{
	char path[48];
	int rc = 0;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	PTS_AUTO(listing) DIR *threads = opendir(path);

	for (struct dirent *entry; !rc && threads && (entry = readdir(threads));) {
		snprintf(path, sizeof(path), "task/%.16s/children", entry->d_name);
		PTS_AUTO(file) FILE *children = open_file(pid, path);

		for (pid_t child; !rc && children && fscanf(children, "%d", &child) == 1;)
			if (child != getpid() && pts_target_is_open(child) &&
			    !pts_procfs_is_other_host(child))
				rc = pts_pids_add(pids, child, err);
	}
	return rc;
}

int pts_targets_walk(pid_t root, pts_target_visitor *visit, void *context, struct pts_err *err)
{
	pts_pids queue = { 0 };
	int rc = pts_pids_add(&queue, root, err);

	for (size_t next = 0; !rc && next < queue.count; next++)
		rc = visit(context, queue.items[next], err)
			     ?: add_children(&queue, queue.items[next], err);
	free(queue.items);
	return rc;
}

int pts_targets_check_stat(pid_t pid, const char *stat, struct pts_err *err)
{
	const char *fields = stat ? strrchr(stat, ')') : NULL;
	unsigned flags;
	char state;

	if (!fields || sscanf(fields, ") %c %*s %*s %*s %*s %*s %u", &state, &flags) != 2)
		return pts_fail(err, -ESRCH,
				"there is no process %d on this node; run attach on the job's "
				"node, and see ps for the PID",
				pid);
	if (flags & KERNEL_THREAD_FLAG)
		return pts_fail(err, -EINVAL,
				"%d is a thread of the kernel; give the PID of a job's launcher "
				"or rank",
				pid);
	if (state == 'Z' || state == 'X')
		return pts_fail(err, -ESRCH,
				"process %d has ended, and is a zombie; give the PID of one that "
				"runs",
				pid);
	return 0;
}

static long status_field(const char *status, const char *name)
{
	const char *line = status ? strstr(status, name) : NULL;

	return line ? strtol(line + strlen(name), NULL, 10) : -1;
}

static int check_rights(pid_t pid, struct pts_err *err)
{
	size_t size;
	PTS_AUTO(memory) char *status = pts_target_read(pid, "status", &size);
	long leader = status_field(status, "\nTgid:"), owner = status_field(status, "\nUid:");

	if (leader > 0 && leader != pid)
		return pts_fail(err, -EINVAL, "%d is a thread of process %ld; give that PID", pid,
				leader);
	if (pts_target_is_open(pid))
		return 0;
	if (owner != getuid())
		return pts_fail(err, -EPERM,
				"process %d belongs to another user (uid %ld); attach as that "
				"user, or as root",
				pid, owner);
	return pts_fail(err, -EPERM,
			"process %d is closed to its user, as a setuid or undumpable one is; "
			"attach as root",
			pid);
}

static int check_unrecorded(pid_t pid, struct pts_err *err)
{
	size_t size;
	PTS_AUTO(memory) char *environment = pts_target_read(pid, "environ", &size);
	const char *folder = environment ? envz_get(environment, size, PTS_ENV_FOLDER) : NULL;

	if (!folder || !envz_get(environment, size, PTS_ENV_JOB))
		return 0;
	return pts_fail(err, -EBUSY,
			"ptsample is already recording process %d, into %s; run ptsample top or "
			"report on that folder",
			pid, folder);
}

/* The name is abstract, so it goes with us however we end. */
static int claim(struct pts_targets *targets, pid_t pid, struct pts_err *err)
{
	struct pts_task_status status = { 0 };
	struct sockaddr_un address;
	char name[64];
	bool is_new;
	int *fd = pts_table_obtain(&targets->claims, &pid, sizeof(pid), sizeof(*fd), &is_new);

	if (!fd || !is_new)
		return fd ? 0 : pts_fail_memory(err);
	pts_procfs_status(pid, pid, &status);
	snprintf(name, sizeof(name), "attach-%d-%lld", pid, (long long)status.started_ns);
	socklen_t length = pts_link_address(name, &address);

	*fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (*fd >= 0 && !bind(*fd, (struct sockaddr *)&address, length))
		return 0;
	if (errno == EADDRINUSE)
		return pts_fail(err, -EBUSY,
				"ptsample is already recording process %d; end the other ptsample "
				"attach, or run ptsample top on its folder",
				pid);
	return pts_fail(err, -errno, "cannot attach to process %d: %m; raise ulimit -n", pid);
}

static int inspect(void *context, pid_t pid, struct pts_err *err)
{
	struct survey *survey = context;
	struct pts_targets *targets = survey->targets;
	struct pts_identity identity;
	char name[sizeof(targets->program) + 1];

	pts_read_line(name, sizeof(name), "/proc/%d/comm", pid);

	bool is_launcher = pts_starts_ranks(name);
	bool is_rank = !is_launcher && pts_identity_of(pid, &identity) == PTS_IDENTITY_FOUND;

	if (!*targets->program || (is_rank && !targets->has_rank))
		snprintf(targets->program, sizeof(targets->program), "%.15s", name);
	survey->has_launcher |= is_launcher;
	survey->has_rank |= is_rank;
	targets->has_rank |= is_rank;
	return check_unrecorded(pid, err) ?: claim(targets, pid, err);
}

static int check_not_ours(pid_t pid, struct pts_err *err)
{
	char name[32];

	pts_read_line(name, sizeof(name), "/proc/%d/comm", pid);
	if (pid != getpid() && strcmp(name, "ptsample") != 0 && strcmp(name, PTS_AGENT_FILE) != 0)
		return 0;
	return pts_fail(err, -EINVAL,
			"process %d is ptsample itself; give the PID of a job's launcher or rank",
			pid);
}

int pts_targets_add(struct pts_targets *targets, pid_t pid, struct pts_err *err)
{
	struct survey survey = { targets };
	size_t size;
	PTS_AUTO(memory) char *stat = pts_target_read(pid, "stat", &size);
	int rc = pts_targets_check_stat(pid, stat, err) ?: check_rights(pid, err);

	rc = rc ?: pts_targets_walk(pid, inspect, &survey, err);
	rc = rc ?: check_not_ours(pid, err);
	if (rc)
		return rc;
	if (survey.has_launcher && !survey.has_rank)
		return pts_fail(err, -ESRCH,
				"process %d has started no rank on this node; run attach where "
				"the ranks are, with their PIDs or their daemon's",
				pid);
	return 0;
}

void pts_targets_release(struct pts_targets *targets)
{
	PTS_TABLE_EACH(int, fd, &targets->claims)
		pts_drop_fd(fd);
	pts_table_clear(&targets->claims);
}
