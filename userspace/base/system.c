#include "base/system.h"

#include <inttypes.h>
#include <libgen.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/clock.h"

bool pts_read_line(char *line, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	PTS_AUTO(file) FILE *in = fopen(path, "re");

	if (!in || !fgets(line, size, in)) {
		line[0] = '\0';
		return false;
	}
	line[strcspn(line, "\n")] = '\0';
	return true;
}

int64_t pts_time_namespace_offset(void)
{
	char line[128];
	int64_t seconds = 0, ns = 0;

	if (pts_read_line(line, sizeof(line), "/proc/self/timens_offsets"))
		sscanf(line, "monotonic %" SCNd64 " %" SCNd64, &seconds, &ns);
	return seconds * PTS_NS_PER_S + ns;
}

void pts_boot_id(char id[PTS_BOOT_ID_SIZE])
{
	char boot[64];

	pts_read_line(boot, sizeof(boot), "/proc/sys/kernel/random/boot_id");
	snprintf(id, PTS_BOOT_ID_SIZE, "%s%+" PRId64, boot, pts_time_namespace_offset());
}

int pts_private_path(const char *name, char path[PATH_MAX], struct pts_err *err)
{
	PTS_AUTO(memory) char *self = realpath("/proc/self/exe", NULL);

	if (!self)
		return pts_fail(err, -errno, "cannot find /proc/self/exe: %m; mount /proc");
	char *folder = dirname(self);

	if (!strcmp(strrchr(folder, '/'), "/bin"))
		snprintf(path, PATH_MAX, "%s/lib/ptsample/%s", dirname(folder), name);
	else
		snprintf(path, PATH_MAX, "%s/%s", folder, name);
	if (access(path, F_OK))
		return pts_fail(err, -errno,
				"cannot find %s: %m; keep bin/ and lib/ together, or install again",
				path);
	return 0;
}

int pts_start_helper(const char *name, pid_t *pid, int *socket, struct pts_err *err)
{
	char path[PATH_MAX];
	int rc = pts_private_path(name, path, err), ends[2];

	if (rc)
		return rc;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return pts_fail(err, -errno, "cannot start %s: %m", path);
	PTS_AUTO(fd) int ours = ends[0];
	PTS_AUTO(fd) int theirs = ends[1];
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	rc = posix_spawn_file_actions_adddup2(&actions, theirs, STDIN_FILENO)
		     ?: posix_spawn(pid, path, &actions, NULL, (char *[]){ path, NULL }, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (rc)
		return pts_fail(err, -rc, "cannot start %s: %m", path);
	*socket = pts_move_fd(&ours);
	return 0;
}
