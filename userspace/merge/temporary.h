/* The files of a merge that is under way. They go when released, or when a signal ends us. */
#ifndef PTS_MERGE_TEMPORARY_H
#define PTS_MERGE_TEMPORARY_H

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"

/* All zeros is an empty set. A process has one set at a time. */
struct pts_temporary {
	char stem[PATH_MAX - sizeof("-18446744073709551615")];
	size_t count;
};

/* Creates count empty files in folder. Returns 0 or -errno; release files after any outcome. */
PTS_MUST_CHECK int pts_temporary_create(struct pts_temporary *files, const char *folder,
					size_t count, mode_t mode);
void pts_temporary_path(const char *stem, size_t index, char path[PATH_MAX]);
void pts_temporary_release(struct pts_temporary *files);

#endif
