/* How much of a run the tables of waiting rest on, in words. */
#ifndef PTS_REPORTS_EXAMINED_H
#define PTS_REPORTS_EXAMINED_H

#include <sqlite3.h>
#include <stdbool.h>

#include "reports/traced.h"

/* Why no waiting was measured, with the cure if there is one. NULL if some was. */
const char *pts_waits_lack(sqlite3 *db);
/* The share of the time in MPI that was examined, and not divided by estimate. */
double pts_waits_examined(sqlite3 *db);

/* From this share on, what is estimated is too little to mention. */
#define PTS_ALL_EXAMINED 0.98

/* Whether no shim ran, so that calls, bytes, messages and waits are unknown. */
bool pts_is_attached(sqlite3 *db);
#define PTS_ATTACHED_REASON "attach sees stacks, not calls; record the job from its start"

#endif
