/* The exit statuses of the commands that read a recording. */
#ifndef PTS_CLI_REPORT_STATUS_H
#define PTS_CLI_REPORT_STATUS_H

#include "cli/commands.h"
#include "cli/options.h"

static inline int pts_status_of_parsing(int rc)
{
	return rc == PTS_OPTIONS_HELPED ? 0 : PTS_EXIT_USAGE;
}

/* A reader that has seen enough, such as head, is no failure. */
static inline int pts_status_of_writing(int rc, struct pts_err *err)
{
	if (rc && rc != -EPIPE)
		return PTS_EXIT_FAILURE;
	err->text[0] = '\0';
	return 0;
}

#endif
