#ifndef PTS_SHIM_ERRNO_GUARD_H
#define PTS_SHIM_ERRNO_GUARD_H

#include <errno.h>

static inline void pts_restore_errno(const int *saved)
{
	errno = *saved;
}

/* The job must find errno as it, or MPI, left it. Starts every scope that may change it. */
#define PTS_KEEP_ERRNO __attribute__((cleanup(pts_restore_errno), unused)) int pts_errno_ = errno

#endif
