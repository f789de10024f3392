/* Where a report goes. A file is replaced only by a report that is whole. */
#ifndef PTS_REPORTS_OUTPUT_H
#define PTS_REPORTS_OUTPUT_H

#include "base/cleanup.h"
#include "base/error.h"

struct pts_output {
	FILE *stream;
	char *path, *draft; /* Both NULL if the stream is written in place. */
};

/* Gives -EINVAL for a file of the recording in dir. */
PTS_MUST_CHECK int pts_output_check(const char *path, const char *dir, struct pts_err *err);
/* Checks the same. A NULL path is stdout. */
PTS_MUST_CHECK int pts_output_open(struct pts_output *output, const char *path, const char *dir,
				   struct pts_err *err);
PTS_MUST_CHECK int pts_output_commit(struct pts_output *output, struct pts_err *err);
/* For PTS_AUTO(output), on an output that starts as zeros. Discards what is not committed. */
void pts_drop_output(struct pts_output *output);

/* $COLUMNS, else the terminal's width, else 100. */
int pts_output_width(FILE *stream);

#endif
