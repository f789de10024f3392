/* All that we ask of libpfm4. Only ptsample-events may call this; client.h says why. */
#ifndef PTS_COUNTERS_PFM_H
#define PTS_COUNTERS_PFM_H

#include "base/table.h"
#include "counters/nearest.h"

PTS_MUST_CHECK int pts_pfm_start(struct pts_err *err);

/* cpus is as a group's section: libpfm4's names of PMUs, or their last parts. "" is any. */
bool pts_pfm_is_present(const char *cpus);
/* Fails with the nearest names unless each of cpus has the event; or for "", some CPU or other. */
PTS_MUST_CHECK int pts_pfm_check(const char *event, const char *cpus,
				 const struct pts_table *other_names, struct pts_err *err);
/* Encodes an event for this machine and user, and tries it. err is the bare reason. */
PTS_MUST_CHECK int pts_pfm_encode(const char *event, struct pts_planned_event *out,
				  struct pts_err *err);

typedef void pts_pfm_lister(void *context, const char *name, const char *description);
/* Gives each event of these CPUs, or for "" of this machine. with_masks adds EVENT:MASK. */
void pts_pfm_list(const char *cpus, bool with_masks, pts_pfm_lister *list, void *context);

#endif
