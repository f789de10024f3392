/* The option -e of a recording. */
#ifndef PTS_CLI_RECORD_EVENTS_H
#define PTS_CLI_RECORD_EVENTS_H

#include "cli/recording.h"

PTS_MUST_CHECK int pts_record_events_add(struct recording *recording, const char *list,
					 struct pts_err *err);
/* Checks the names, and puts the request in the settings. Of several ranks, one warns. */
PTS_MUST_CHECK int pts_record_events_resolve(struct recording *recording, bool warns,
					     struct pts_err *err);

#endif
