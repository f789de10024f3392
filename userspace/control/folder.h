/*
 * DIR/control, which exists while a job runs. Each living agent has a status file in it, and
 * whoever may create files in it may steer the job. Its contents are never trusted.
 */
#ifndef PTS_CONTROL_FOLDER_H
#define PTS_CONTROL_FOLDER_H

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

#define PTS_CONTROL_FOLDER "control"
#define PTS_STATUS_SUFFIX ".status"

/* For an agent: gives the folder's descriptor, and that of node's new status file. */
PTS_MUST_CHECK int pts_control_join(const char *dir, const char *node, int *control, int *status,
				    struct pts_err *err);
/* Removes node's status file, and with the last of them the folder. */
void pts_control_leave(const char *dir, int control, const char *node);
/* For the end of a job: clears what killed agents have left. */
void pts_control_remove(const char *dir);

/* For a viewer or a controller. Gives -ESRCH for a recording whose job is not running. */
PTS_MUST_CHECK int pts_control_open(const char *dir, int *control, struct pts_err *err);
/* A new descriptor, or -1. Opening makes NFS ask its server; else it may repeat "no such file". */
int pts_control_reopen(int control);
/* The nodes that have a status file, as an argz vector to free; NULL if there are none. */
char *pts_control_nodes(int control, size_t *size);

/* Opens a regular file to read, and nothing that could block. NULL leaves errno. */
PTS_PRINTF(2, 3) FILE *pts_control_read(int control, const char *name_format, ...);
/* Gives -EEXIST if the name is taken, unless it replaces. A reader never sees a part of it. */
PTS_MUST_CHECK int pts_control_publish(int control, const char *name, const void *data, size_t size,
				       bool replaces);

#endif
