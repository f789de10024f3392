/* Facts about this machine and this installation, and the start of our own helper programs. */
#ifndef PTS_BASE_SYSTEM_H
#define PTS_BASE_SYSTEM_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

#define PTS_BOOT_ID_SIZE 96

/* Reads the first line of a small file, without its newline. Leaves "" and gives false if none. */
PTS_PRINTF(3, 4) bool pts_read_line(char *line, size_t size, const char *path_format, ...);

/* What CLOCK_MONOTONIC here is ahead of the kernel's own: the offset of our time namespace. */
int64_t pts_time_namespace_offset(void);
/* Equal in processes whose CLOCK_MONOTONIC is the same clock. */
void pts_boot_id(char id[PTS_BOOT_ID_SIZE]);

/* Finds a file of lib/ptsample from where the running program is, so that an install can move. */
PTS_MUST_CHECK int pts_private_path(const char *name, char path[PATH_MAX], struct pts_err *err);
/* Starts a program of lib/ptsample, with a new SOCK_SEQPACKET socket to it as its stdin. */
PTS_MUST_CHECK int pts_start_helper(const char *name, pid_t *pid, int *socket, struct pts_err *err);

#endif
