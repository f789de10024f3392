#ifndef PTS_SHIM_AFFORDABLE_H
#define PTS_SHIM_AFFORDABLE_H

#include <stddef.h>
#include <sys/resource.h>

#define PTS_SHARE_OF_ADDRESS_LIMIT 64

/*
 * Halves the size of shared memory until the process can afford it. Growing a file past ulimit -f
 * raises SIGXFSZ, and what ulimit -v allows is meant for the job.
 */
static inline size_t pts_affordable_size(size_t size)
{
	struct rlimit file = { RLIM_INFINITY }, space = { RLIM_INFINITY };

	getrlimit(RLIMIT_FSIZE, &file);
	getrlimit(RLIMIT_AS, &space);
	while (size > file.rlim_cur || size > space.rlim_cur / PTS_SHARE_OF_ADDRESS_LIMIT)
		size /= 2;
	return size;
}

#endif
