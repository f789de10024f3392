/* Follows the status files of a running job. It only reads. */
#ifndef PTS_TOP_WATCH_H
#define PTS_TOP_WATCH_H

#include "base/clock.h"
#include "control/status.h"

/* A node is silent once its status has not changed for so long, on the viewer's own clock. */
#define PTS_WATCH_SILENCE_NS (3 * PTS_NS_PER_S)

struct pts_watched_node {
	const char *name;
	struct pts_status status; /* The last whole one; its head is NULL until there is one. */
	int error;		  /* Of the last reading. */
	int64_t changed_at;
	bool has_shown_life, is_silent, has_ended;
};

/* All zeros but for dir is a new one. */
struct pts_watch {
	const char *dir;
	struct pts_table nodes; /* By name. */
	bool has_ended;
};

/*
 * The first reading. It lasts until each node has shown life or proved silent, but for at most
 * patience_ns. Fails, with cause and cure, if there is no job that the user may watch.
 */
PTS_MUST_CHECK int pts_watch_begin(struct pts_watch *watch, int64_t patience_ns,
				   struct pts_err *err);
/* now is on CLOCK_MONOTONIC. Returns whether anything changed; older statuses are then freed. */
bool pts_watch_poll(struct pts_watch *watch, int64_t now);
void pts_drop_watch(struct pts_watch *watch);

#endif
