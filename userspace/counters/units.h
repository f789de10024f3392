/*
 * Events that the kernel describes in sysfs, and libpfm4 may not know. sysfs::UNIT:EVENT is counted
 * for the node, and summed over UNIT, UNIT_0, UNIT_1 and so on.
 */
#ifndef PTS_COUNTERS_UNITS_H
#define PTS_COUNTERS_UNITS_H

#include <string.h>

#include "counters/plan.h"

#define PTS_UNITS_FOLDER "/sys/bus/event_source/devices"
#define PTS_UNITS_PREFIX "sysfs::"

static inline bool pts_units_have_name(const char *event)
{
	return !strncmp(event, PTS_UNITS_PREFIX, strlen(PTS_UNITS_PREFIX));
}

/* Only the form of the name: the compute nodes may have units that this machine lacks. */
PTS_MUST_CHECK int pts_units_check(const char *event, struct pts_err *err);
/* folder is laid out like PTS_UNITS_FOLDER. */
PTS_MUST_CHECK int pts_units_encode(const char *folder, const char *event,
				    struct pts_planned_event *out, struct pts_err *err);

#endif
