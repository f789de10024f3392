/* Where a node keeps its log when it does not share the recording's folder. */
#ifndef PTS_RECORDING_SPARE_FOLDER_H
#define PTS_RECORDING_SPARE_FOLDER_H

#include <limits.h>
#include <stdbool.h>

/* The same on every node, so that the report can name it. */
void pts_spare_folder_name(const char *job, char spare[PATH_MAX]);
/* If folder is not writable here, or holds another job's recording, makes the spare one. */
bool pts_spare_folder_take(const char *job, const char *folder, char spare[PATH_MAX]);

#endif
