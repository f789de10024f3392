#include "recording/spare_folder.h"

#include <sys/stat.h>

#include "recording/reader.h"

void pts_spare_folder_name(const char *job, char spare[PATH_MAX])
{
	snprintf(spare, PATH_MAX, "/tmp/ptsample-%.64s", job);
}

/* A job log that is absent or empty proves nothing: a network file system may show it late. */
static bool holds_another_job(const char *folder, const char *spare)
{
	PTS_AUTO(log) struct pts_log *log = NULL;
	char path[PATH_MAX + sizeof("/" PTS_JOB_LOG)];
	struct pts_err err;

	snprintf(path, sizeof(path), "%s/" PTS_JOB_LOG, folder);
	if (pts_log_open(path, &log, &err))
		return false;
	PTS_AUTO(cursor)
	struct pts_cursor *rows = pts_cursor_open(log, pts_stream_of(PTS_KIND_JOB, 0));
	const struct pts_job_row *job = rows ? pts_cursor_next(rows) : NULL;

	return job && strcmp(job->spare_folder.data, spare) != 0;
}

bool pts_spare_folder_take(const char *job, const char *folder, char spare[PATH_MAX])
{
	struct stat status;

	pts_spare_folder_name(job, spare);
	if (!access(folder, W_OK | X_OK) && !holds_another_job(folder, spare))
		return false;
	mkdir(spare, 0700);
	return !lstat(spare, &status) && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}
