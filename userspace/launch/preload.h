/* Gets the shim into the job's processes, through LD_PRELOAD. */
#ifndef PTS_LAUNCH_PRELOAD_H
#define PTS_LAUNCH_PRELOAD_H

#include <limits.h>

#include "base/error.h"

/* Gives a path to the library of lib/ptsample that LD_PRELOAD can hold: no space, no colon. */
PTS_MUST_CHECK int pts_preload_path(const char *library, char path[PATH_MAX], struct pts_err *err);
/* Adds path to our environment, after the user's own preloads. Returns 0, or -1 with errno. */
PTS_MUST_CHECK int pts_preload_export(const char *path);

#endif
