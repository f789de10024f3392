/* The running processes that a user names to attach to, and their descendants on this node. */
#ifndef PTS_LAUNCH_TARGETS_H
#define PTS_LAUNCH_TARGETS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"
#include "base/table.h"

typedef PTS_ARRAY(pid_t) pts_pids;

PTS_MUST_CHECK int pts_pids_add(pts_pids *pids, pid_t pid, struct pts_err *err);

/* All zeros is an empty set. */
struct pts_targets {
	struct pts_table claims; /* By pid, a descriptor that keeps a second attach away. */
	char program[16];	 /* The name of the first rank, or else of the first process. */
	bool has_rank;
};

/* Fails, with cause and cure, if the process or its job cannot be attached to. */
PTS_MUST_CHECK int pts_targets_add(struct pts_targets *targets, pid_t pid, struct pts_err *err);
/* The same for what /proc/PID/stat alone shows. */
PTS_MUST_CHECK int pts_targets_check_stat(pid_t pid, const char *stat, struct pts_err *err);
void pts_targets_release(struct pts_targets *targets);

/*
 * Visits root and its descendants, parents first. The children of a process are listed after its
 * visit, so that one which follows it misses none. Stops at the first failure.
 */
typedef int pts_target_visitor(void *context, pid_t pid, struct pts_err *err);
PTS_MUST_CHECK int pts_targets_walk(pid_t root, pts_target_visitor *visit, void *context,
				    struct pts_err *err);
/* False once the process has ended, or if its memory is closed to us. */
bool pts_target_is_open(pid_t pid);
/* A file of /proc/PID whose parts end with NULs, or NULL. The caller frees it. */
char *pts_target_read(pid_t pid, const char *file, size_t *size);

#endif
