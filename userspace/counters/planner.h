/* From what -e was given to a request that any node can read, and from that to this node's plan. */
#ifndef PTS_COUNTERS_PLANNER_H
#define PTS_COUNTERS_PLANNER_H

#include "counters/group.h"

/* Checks events and formulas for all CPUs that the group names. */
PTS_MUST_CHECK int pts_planner_check(const struct pts_group *group, struct pts_err *err);
/* list has events, groups and paths, divided by commas. */
PTS_MUST_CHECK int pts_planner_resolve(const char *list, char request[PTS_REQUEST_SIZE],
				       struct pts_err *err);
/* plan starts as all zeros. What this node cannot count is no failure, but is left out. */
PTS_MUST_CHECK int pts_planner_plan(const char *request, struct pts_plan *plan,
				    struct pts_err *err);
/* Plans the one group of request whole, if all events then fit at once; else names it as left out.
 */
void pts_planner_add_if_room(const char *group, const char *request, struct pts_plan *plan);
/* The default group, and those of bandwidth and FLOP/s that need not take turns with it. */
PTS_MUST_CHECK int pts_planner_plan_default(struct pts_plan *plan, struct pts_err *err);

#endif
