/* The option --probe. */
#ifndef PTS_CLI_RECORD_PROBES_H
#define PTS_CLI_RECORD_PROBES_H

#include "cli/recording.h"

PTS_MUST_CHECK int pts_record_probes_add(struct recording *recording, const char *function,
					 struct pts_err *err);

#endif
