#include "reports/export/folder.h"

#include <ftw.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "reports/output.h"

#define OPEN_FOLDERS 4

static bool is_vacant(const char *path)
{
	PTS_AUTO(listing) DIR *listing = opendir(path);

	if (!listing)
		return access(path, F_OK);
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			return false;
	return true;
}

static int fail_to_make(const char *path, struct pts_err *err)
{
	return pts_fail(err, errno == EINVAL ? -EIO : -errno,
			"cannot make %s: %m; give -o a new name in a folder that you can write",
			path);
}

int pts_new_folder_open(struct pts_new_folder *folder, const char *path, const char *dir,
			struct pts_err *err)
{
	char *draft;

	folder->path = realpath(path, NULL) ?: strdup(path);
	if (!folder->path)
		return pts_fail_memory(err);
	for (size_t size = strlen(folder->path); size > 1 && folder->path[size - 1] == '/';)
		folder->path[--size] = '\0';
	if (pts_output_check(folder->path, dir, err))
		return -EINVAL;
	if (!is_vacant(folder->path))
		return pts_fail(err, -EINVAL, "%s exists already; give -o a new or empty folder",
				path);
	if (asprintf(&draft, "%s.%d.part", folder->path, getpid()) < 0)
		return pts_fail_memory(err);
	if (mkdir(draft, ACCESSPERMS)) {
		int rc = fail_to_make(path, err);

		free(draft);
		return rc;
	}
	folder->draft = draft;
	return 0;
}

int pts_new_folder_commit(struct pts_new_folder *folder, struct pts_err *err)
{
	if (rename(folder->draft, folder->path))
		return fail_to_make(folder->path, err);
	free(PTS_MOVE(folder->draft));
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

void pts_drop_new_folder(struct pts_new_folder *folder)
{
	if (folder->draft)
		nftw(folder->draft, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
	free(folder->draft);
	free(folder->path);
}
