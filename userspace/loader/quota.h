/* Each loader's clocks interrupt every CPU, so an ordinary user's loaders share one allowance. */
#ifndef PTS_LOADER_QUOTA_H
#define PTS_LOADER_QUOTA_H

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* What it takes is held until this process ends, even after a failure. */
PTS_MUST_CHECK int pts_quota_take(uid_t uid, uint32_t rate_hz, struct pts_err *err);

#endif
