#include "recording/folder.h"

#include <argz.h>
#include <ctype.h>
#include <dirent.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/system.h"
#include "base/version.h"
#include "recording/node_logs.h"
#include "recording/spare_folder.h"

int pts_folder_refuse(struct pts_err *err, int code, const char *name)
{
	if (code == -EEXIST)
		return pts_fail(err, code,
				"%s is not empty; name a new folder with -o, or remove it", name);
	if (code == -ENOENT)
		return pts_fail(err, code, "cannot create %s: %m; create its parent folder first",
				name);
	return pts_fail(err, code, "cannot write in %s: %m; name another folder with -o", name);
}

static int make_numbered(struct pts_folder *folder, const char *program)
{
	char plain[41];

	snprintf(plain, sizeof(plain), "%s", program);
	for (char *c = plain; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("-.+", *c))
			*c = '_';
	for (int number = 1;; number++) {
		snprintf(folder->name, sizeof(folder->name), "ptsample-%s-%d", plain, number);
		folder->is_new = !mkdir(folder->name, 0777);
		if (folder->is_new || errno != EEXIST)
			return folder->is_new ? 0 : -errno;
	}
}

static int make_named(struct pts_folder *folder, const char *name)
{
	if (snprintf(folder->name, sizeof(folder->name), "%s", name) >= PATH_MAX)
		return -ENAMETOOLONG;
	folder->is_new = !mkdir(name, 0777);
	if (folder->is_new || errno != EEXIST)
		return folder->is_new ? 0 : -errno;

	PTS_AUTO(listing) DIR *entries = opendir(name);

	if (!entries)
		return -errno;
	for (struct dirent *entry; (entry = readdir(entries));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			return -EEXIST;
	return 0;
}

int pts_folder_open_job_log(struct pts_folder *folder, struct pts_err *err)
{
	char log[sizeof(folder->path) + sizeof("/" PTS_JOB_LOG)];

	snprintf(log, sizeof(log), "%s/" PTS_JOB_LOG, folder->path);
	return pts_writer_create(log, &folder->job_log, err);
}

int pts_folder_create(struct pts_folder *folder, const char *name, const char *program,
		      struct pts_err *err)
{
	*folder = (struct pts_folder){ 0 };
	int rc = name ? make_named(folder, name) : make_numbered(folder, program);

	if (!rc && !realpath(folder->name, folder->path))
		rc = -errno;
	rc = rc ?: pts_folder_open_job_log(folder, err);
	if (rc && folder->is_new)
		rmdir(folder->name);
	return rc ? pts_folder_refuse(err, rc, folder->name) : 0;
}

void pts_folder_discard(struct pts_folder *folder)
{
	PTS_AUTO(listing) DIR *entries = opendir(folder->path);

	pts_writer_free(PTS_MOVE(folder->job_log));
	for (struct dirent *entry; entries && (entry = readdir(entries));)
		if (!strcmp(strrchr(entry->d_name, '.') ?: "", PTS_LOG_SUFFIX))
			unlinkat(dirfd(entries), entry->d_name, 0);
	if (folder->is_new)
		rmdir(folder->path);
}

int pts_folder_log_start(struct pts_folder *folder, const char *job, char *const *command,
			 const char *trace, struct pts_err *err)
{
	PTS_AUTO(memory) char *directory = getcwd(NULL, 0);
	PTS_AUTO(memory) char *words = NULL;
	size_t words_size;
	char boot_id[PTS_BOOT_ID_SIZE];
	struct utsname system;
	char spare[PATH_MAX];

	if (argz_create(command, &words, &words_size))
		return pts_fail_memory(err);
	uname(&system);
	pts_boot_id(boot_id);
	pts_spare_folder_name(job, spare);
	struct pts_job_row row = {
		.time = pts_clock_ns(CLOCK_MONOTONIC),
		.realtime = pts_clock_ns(CLOCK_REALTIME),
		.words = { words, words_size },
		.directory = pts_text(directory ?: ""),
		.host = pts_text(system.nodename),
		.boot_id = pts_text(boot_id),
		.trace = pts_text(trace),
		.version = pts_text(PTS_VERSION),
		.spare_folder = pts_text(spare),
		.attached = folder->is_attached,
	};

	pts_writer_append(folder->job_log, pts_stream_of(PTS_KIND_JOB, 0), &row);
	int rc = pts_writer_flush(folder->job_log, err);

	return rc ? pts_folder_refuse(err, rc, folder->name) : 0;
}

int pts_folder_log_end(struct pts_folder *folder, int64_t time, int exit_status,
		       struct pts_err *err)
{
	PTS_AUTO(writer) struct pts_writer *log = PTS_MOVE(folder->job_log);
	size_t size;
	PTS_AUTO(memory) char *names = pts_node_logs_list(folder->path, &size);
	struct pts_job_end_row row = { time, exit_status, { names ?: "", size } };

	pts_writer_append(log, pts_stream_of(PTS_KIND_JOB_END, 0), &row);
	return pts_writer_flush(log, err);
}
