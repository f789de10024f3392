#include "loader/probe_rights.h"

#include <linux/magic.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool grants_privileges(int file, const struct stat *status)
{
	return status->st_mode & (S_ISUID | S_ISGID) ||
	       fgetxattr(file, "security.capability", NULL, 0) >= 0 ||
	       (errno != ENODATA && errno != EOPNOTSUPP);
}

/*
 * A breakpoint inside an instruction changes what the code does, and it follows its process
 * through the exec of a setuid program. So it may only go where its owner could write anyway.
 */
int pts_probe_rights_to_file(int file, struct pts_err *err)
{
	struct stat status;
	struct statfs volume;

	if (fstat(file, &status) || fstatfs(file, &volume) || !S_ISREG(status.st_mode))
		return pts_fail(err, -EBADF, "a probe needs a regular file");
	if (!getuid())
		return 0;
	if (status.st_uid != getuid() || grants_privileges(file, &status))
		return pts_fail(err, -EPERM,
				"only root may probe a file that is another user's, or that grants "
				"privileges; run a copy of your own");
	/*
	 * On an overlay the kernel probes the file below, which may have another owner. FUSE names
	 * any owner it likes, and can stall a read that the kernel makes while it holds up all
	 * forks.
	 */
	if (volume.f_type == OVERLAYFS_SUPER_MAGIC || volume.f_type == FUSE_SUPER_MAGIC)
		return pts_fail(err, -EPERM,
				"only root may probe a file on an overlay or on FUSE; run a copy "
				"from another file system");
	return 0;
}

int pts_probe_rights_to_process(pid_t pid, struct pts_err *err)
{
	struct stat memory;
	char path[32];

	/* To the kernel, 0 would mean every process. */
	if (pid <= 0)
		return pts_fail(err, -EINVAL, "a probe needs a process");
	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	if (stat(path, &memory))
		return pts_fail(err, -ESRCH, "the process has ended");
	/* That file is root's unless the process is dumpable. Signal 0 is not sent. */
	if (getuid() && (memory.st_uid != getuid() || memory.st_gid != getgid() || kill(pid, 0)))
		return pts_fail(
			err, -EPERM,
			"the process is another user's, or has privileges; probe it as root");
	return 0;
}
