/*
 * Asks ptsample-events. It is a program of its own because merely loading libpfm4 relocates 41,000
 * addresses in its tables, which a run without counters should not pay for.
 */
#ifndef PTS_COUNTERS_CLIENT_H
#define PTS_COUNTERS_CLIENT_H

#include "counters/plan.h"

/* Checks what -e was given. The caller frees *request, which is safe in any environment. */
PTS_MUST_CHECK int pts_events_resolve(const char *list, char **request, struct pts_plan *plan,
				      struct pts_err *err);
/* request is from pts_events_resolve() on any node, or NULL for the default. */
PTS_MUST_CHECK int pts_events_plan(const char *request, struct pts_plan *plan, struct pts_err *err);

#endif
