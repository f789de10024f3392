/* A recording in the making, as the launcher sees it: the folder and its job log. */
#ifndef PTS_RECORDING_FOLDER_H
#define PTS_RECORDING_FOLDER_H

#include <limits.h>
#include <stdbool.h>

#include "recording/writer.h"

struct pts_folder {
	char name[PATH_MAX]; /* As the user would type it. */
	char path[PATH_MAX]; /* Absolute. */
	bool is_new;
	bool is_attached; /* For the job log: the job ran before the recording. */
	struct pts_writer *job_log;
};

/* Takes name if it is absent or empty. Without one, makes the first free ptsample-PROGRAM-N. */
PTS_MUST_CHECK int pts_folder_create(struct pts_folder *folder, const char *name,
				     const char *program, struct pts_err *err);
/* Creating this file is what claims the folder, should two runs start at once. */
PTS_MUST_CHECK int pts_folder_open_job_log(struct pts_folder *folder, struct pts_err *err);
/* Says why the folder cannot be had, and returns code. */
int pts_folder_refuse(struct pts_err *err, int code, const char *name);
/* Undoes the creation, for a job that never started. */
void pts_folder_discard(struct pts_folder *folder);

PTS_MUST_CHECK int pts_folder_log_start(struct pts_folder *folder, const char *job,
					char *const *command, const char *trace,
					struct pts_err *err);
/* Also closes the job log. */
PTS_MUST_CHECK int pts_folder_log_end(struct pts_folder *folder, int64_t time, int exit_status,
				      struct pts_err *err);

#endif
