/* Each loader's clocks interrupt every CPU, so an ordinary user's loaders share one allowance. */
#ifndef PTS_LOADER_QUOTA_H
#define PTS_LOADER_QUOTA_H

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* Adds to what this process holds until that covers the rate. Keeps it even after a failure. */
PTS_MUST_CHECK int pts_quota_take(uid_t uid, uint32_t rate_hz, struct pts_err *err);
/* Gives back what the rate does not need. */
void pts_quota_trim(uint32_t rate_hz);

#endif
