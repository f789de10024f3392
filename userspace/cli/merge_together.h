/* ptsample merge as one of several processes that a launcher started. */
#ifndef PTS_CLI_MERGE_TOGETHER_H
#define PTS_CLI_MERGE_TOGETHER_H

#include "base/error.h"
#include "mpi-shim/identity.h"

/* After a failure, err is empty in all processes but one. */
PTS_MUST_CHECK int pts_merge_together(const char *dir, const struct pts_identity *identity,
				      struct pts_err *err);

#endif
