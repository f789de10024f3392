#include "control/folder.h"

#include <argz.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "recording/records.h"

#define JOIN_ATTEMPTS 3

static int open_control(const char *dir, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/" PTS_CONTROL_FOLDER, dir);
	return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int pts_control_join(const char *dir, const char *node, int *control, int *status,
		     struct pts_err *err)
{
	char path[PATH_MAX], name[NAME_MAX + 1];
	int rc = -ENOENT;

	snprintf(path, sizeof(path), "%s/" PTS_CONTROL_FOLDER, dir);
	snprintf(name, sizeof(name), "%s" PTS_STATUS_SUFFIX, node);
	/* The last of the agents so far may be removing the folder just now. */
	for (int attempt = 0; attempt < JOIN_ATTEMPTS && rc == -ENOENT; attempt++) {
		PTS_AUTO(fd)
		int folder = mkdir(path, 0777) && errno != EEXIST ? -1 : open_control(dir, path);

		*status = folder < 0 ? -1
				     : openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
					      0666);
		if (*status >= 0) {
			*control = pts_move_fd(&folder);
			return 0;
		}
		rc = -errno;
	}
	return pts_fail(err, rc, "cannot write to %s: %m", path);
}

void pts_control_remove(const char *dir)
{
	char path[PATH_MAX];
	int control = open_control(dir, path);
	PTS_AUTO(listing) DIR *listing = control < 0 ? NULL : fdopendir(control);

	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		unlinkat(control, entry->d_name, 0);
	rmdir(path);
}

int pts_control_reopen(int control)
{
	return openat(control, ".", O_RDONLY | O_CLOEXEC);
}

void pts_control_leave(const char *dir, int control, const char *node)
{
	char name[NAME_MAX + 1];

	snprintf(name, sizeof(name), "%s" PTS_STATUS_SUFFIX, node);
	unlinkat(control, name, 0);

	/* The first entries settle it: thousands of nodes must not each list thousands. */
	int again = pts_control_reopen(control);
	PTS_AUTO(listing) DIR *listing = again < 0 ? NULL : fdopendir(again);

	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		if (!fnmatch("*" PTS_STATUS_SUFFIX, entry->d_name, 0))
			return;
	if (listing)
		pts_control_remove(dir);
}

int pts_control_open(const char *dir, int *control, struct pts_err *err)
{
	char path[PATH_MAX];

	*control = open_control(dir, path);
	if (*control >= 0)
		return 0;
	if (errno == EACCES)
		return pts_fail(err, -EACCES, "%s is closed to you; ask its owner for access", dir);
	if (errno != ENOENT && errno != ENOTDIR)
		return pts_fail(err, -errno, "cannot open %s: %m", path);
	snprintf(path, sizeof(path), "%s/" PTS_JOB_LOG, dir);
	if (access(path, F_OK))
		return pts_fail(err, -ENOENT,
				"%s is no recording; name the folder that ptsample -o was given",
				dir);
	return pts_fail(err, -ESRCH, "the job of %s has finished; see ptsample report %s", dir,
			dir);
}

static int is_status(const struct dirent *entry)
{
	return !fnmatch("?*" PTS_STATUS_SUFFIX, entry->d_name, 0);
}

char *pts_control_nodes(int control, size_t *size)
{
	PTS_AUTO(memory) struct dirent **entries = NULL;
	int count = scandirat(control, ".", &entries, is_status, versionsort);
	char *nodes = NULL;

	*size = 0;
	for (int i = 0; i < count; i++) {
		*strrchr(entries[i]->d_name, '.') = '\0';
		argz_add(&nodes, size, entries[i]->d_name);
		free(entries[i]);
	}
	return nodes;
}

FILE *pts_control_read(int control, const char *name_format, ...)
{
	char name[NAME_MAX + 1];
	struct stat file;
	va_list args;

	va_start(args, name_format);
	vsnprintf(name, sizeof(name), name_format, args);
	va_end(args);

	PTS_AUTO(fd) int fd = openat(control, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0 || fstat(fd, &file))
		return NULL;
	errno = EINVAL;
	FILE *in = S_ISREG(file.st_mode) ? fdopen(fd, "r") : NULL;

	if (in)
		pts_move_fd(&fd);
	return in;
}

static int write_draft(int control, const char *draft, const void *data, size_t size)
{
	int fd = openat(control, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd < 0)
		return -errno;
	/* The reader may be another user. The folder decides who, and not the writer's umask. */
	fchmod(fd, 0644);
	errno = ENOSPC; /* What a short write means. */
	int rc = write(fd, data, size) == (ssize_t)size ? 0 : -errno;

	return close(fd) && !rc ? -errno : rc;
}

int pts_control_publish(int control, const char *name, const void *data, size_t size, bool replaces)
{
	char draft[32];
	uint64_t unique;

	if (getrandom(&unique, sizeof(unique), 0) < 0)
		return -errno;
	snprintf(draft, sizeof(draft), "%016" PRIx64 ".draft", unique);

	int rc = write_draft(control, draft, data, size);

	/* A link is atomic on NFS too, which has no rename that refuses to replace. */
	if (!rc && (replaces ? renameat(control, draft, control, name)
			     : linkat(control, draft, control, name, 0)))
		rc = -errno;
	unlinkat(control, draft, 0);
	return rc;
}
