/* A file that is open only while it is in recent use: a recording may have thousands of logs. */
#ifndef PTS_RECORDING_LOG_FILE_H
#define PTS_RECORDING_LOG_FILE_H

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct pts_log_file {
	char *path;
	int64_t length; /* When it was first opened. */
	ino_t inode;
	struct pts_descriptor *descriptor; /* NULL while it is closed. */
};

/* file starts as all zeros, and is released after any outcome. Returns 0 or -errno. */
PTS_MUST_CHECK int pts_log_file_open(struct pts_log_file *file, const char *path);
void pts_log_file_release(struct pts_log_file *file);
/* As pread(), but fails with -errno. Any thread may call it. */
ssize_t pts_log_file_read(struct pts_log_file *file, void *out, size_t size, int64_t offset);

#endif
