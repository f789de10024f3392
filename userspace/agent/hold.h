/*
 * Processes that we keep stopped. However our own process ends, the kernel continues them; and if
 * its main thread hangs, another thread does.
 */
#ifndef PTS_AGENT_HOLD_H
#define PTS_AGENT_HOLD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct pts_hold;

struct pts_hold *pts_hold_new(void); /* NULL without memory. */
/* Continues the processes. Returns when they went on, on CLOCK_MONOTONIC. */
int64_t pts_hold_release(struct pts_hold *hold);

/*
 * Stops the process, unless it has ended, is stopped or traced already, or started after born_by,
 * on CLOCK_MONOTONIC: then its pid has passed to another.
 */
PTS_MUST_CHECK int pts_hold_add(struct pts_hold *hold, pid_t pid, int64_t born_by,
				struct pts_err *err);
/* Waits until they stand still, and adds their descendants, but for those that are spared. */
PTS_MUST_CHECK int pts_hold_add_descendants(struct pts_hold *hold, bool (*is_spared)(pid_t pid),
					    struct pts_err *err);
/* Also for one that was left as it was. */
bool pts_hold_has(const struct pts_hold *hold, pid_t pid);
/* The number of those that somebody else had stopped, or traces. */
int pts_hold_count_left(const struct pts_hold *hold);

/* Ends the adding. From now on they are continued if pts_hold_check() is not called for so long. */
PTS_MUST_CHECK int pts_hold_watch(struct pts_hold *hold, int patience_s, struct pts_err *err);
/* Fails, with what has happened, if the processes cannot or must not stay stopped. */
PTS_MUST_CHECK int pts_hold_check(struct pts_hold *hold, struct pts_err *err);

#endif
