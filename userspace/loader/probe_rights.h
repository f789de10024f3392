/* Where the caller may have breakpoints. docs/security.md gives the reasons. */
#ifndef PTS_LOADER_PROBE_RIGHTS_H
#define PTS_LOADER_PROBE_RIGHTS_H

#include <sys/types.h>

#include "base/error.h"

/* Root may have them anywhere. Both fail with cause and cure. */
PTS_MUST_CHECK int pts_probe_rights_to_file(int file, struct pts_err *err);
PTS_MUST_CHECK int pts_probe_rights_to_process(pid_t pid, struct pts_err *err);

#endif
