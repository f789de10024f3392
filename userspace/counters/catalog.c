#include "counters/catalog.h"

#include <ctype.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/system.h"

#define SUFFIX ".ini"

bool pts_catalog_is_file_name(const char *name)
{
	return !strcasecmp(strrchr(name, '.') ?: "", SUFFIX);
}

static int is_group(const struct dirent *file)
{
	return file->d_name[0] != '.' && pts_catalog_is_file_name(file->d_name);
}

/* A folder that is not there has no groups. */
static int read_folder(struct pts_table *catalog, const char *folder, struct pts_err *err)
{
	PTS_AUTO(memory) struct dirent **files = NULL;
	int count = scandir(folder, &files, is_group, alphasort), rc = 0;

	for (int i = 0; i < count; i++) {
		PTS_AUTO(memory) struct dirent *file = files[i];
		size_t length = strlen(file->d_name) - strlen(SUFFIX);
		char name[NAME_MAX + 1];
		bool is_new;

		for (size_t at = 0; at < length; at++)
			name[at] = (char)tolower((unsigned char)file->d_name[at]);
		char *path = pts_table_obtain(catalog, name, length, PATH_MAX, &is_new);

		if (!path)
			rc = pts_fail_memory(err);
		else if (is_new)
			snprintf(path, PATH_MAX, "%.3800s/%s", folder, file->d_name);
	}
	return rc;
}

int pts_catalog_read(struct pts_table *catalog, struct pts_err *err)
{
	const char *config = getenv("XDG_CONFIG_HOME");
	char folder[PATH_MAX];
	int rc = 0;

	for (const char *rest = getenv("PTSAMPLE_GROUPS") ?: ""; *rest; rest += *rest == ':') {
		int length = (int)strcspn(rest, ":");

		snprintf(folder, sizeof(folder), "%.*s", length, rest);
		rc = rc ?: read_folder(catalog, folder, err);
		rest += length;
	}
	if (config && *config)
		snprintf(folder, sizeof(folder), "%s/ptsample/groups", config);
	else
		snprintf(folder, sizeof(folder), "%s/.config/ptsample/groups",
			 getenv("HOME") ?: "");
	rc = rc ?: read_folder(catalog, folder, err);
	return rc ?: pts_private_path("groups", folder, err) ?: read_folder(catalog, folder, err);
}

const char *pts_catalog_find(const struct pts_table *catalog, const char *name)
{
	PTS_TABLE_EACH(char, path, catalog)
		if (!strcasecmp(pts_table_key(path), name))
			return path;
	return NULL;
}
