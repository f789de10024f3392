#include "launch/preload.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "base/system.h"

/*
 * The link stays after the run: a process that outlives the job would otherwise print a warning
 * at each exec. Its name depends only on the user and the installation, so links do not pile up.
 */
static int link_from_tmp(const char *target, const char *library, char path[PATH_MAX],
			 struct pts_err *err)
{
	char folder[64], found[PATH_MAX] = "";
	struct stat status;

	snprintf(folder, sizeof(folder), "/tmp/ptsample-%u-%08lx", geteuid(),
		 crc32(0, (const void *)target, strlen(target)));
	snprintf(path, PATH_MAX, "%s/%s", folder, library);
	mkdir(folder, 0755);
	bool is_ours = !lstat(folder, &status) && S_ISDIR(status.st_mode) &&
		       status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));

	if (is_ours && (!symlink(target, path) ||
			(readlink(path, found, sizeof(found) - 1) > 0 && !strcmp(found, target))))
		return 0;
	return pts_fail(err, -EPERM,
			"cannot preload %s, nor link to it in %s; move ptsample to a path without "
			"spaces or colons",
			target, folder);
}

int pts_preload_path(const char *library, char path[PATH_MAX], struct pts_err *err)
{
	char target[PATH_MAX];
	int rc = pts_private_path(library, target, err);

	if (rc)
		return rc;
	if (strpbrk(target, " :$")) /* The dynamic linker expands $LIB and the like. */
		return link_from_tmp(target, library, path, err);
	memcpy(path, target, PATH_MAX);
	return 0;
}

static int join_variable(const char *name, const char *before, const char *after)
{
	PTS_AUTO(memory) char *value = NULL;

	if (asprintf(&value, "%s%s%s", before, *before && *after ? ":" : "", after) < 0) {
		value = NULL;
		return -1;
	}
	return setenv(name, value, 1);
}

int pts_preload_export(const char *path)
{
	/* AddressSanitizer stops a program in which its runtime is not the first library. */
	return join_variable("LD_PRELOAD", getenv("LD_PRELOAD") ?: "", path)
		       ?: join_variable("ASAN_OPTIONS", "verify_asan_link_order=0",
					getenv("ASAN_OPTIONS") ?: "");
}
