/* Which nodes carried an order out. */
#ifndef PTS_REPORTS_TEXT_REPLIES_H
#define PTS_REPORTS_TEXT_REPLIES_H

#include "control/roll_call.h"

/* One line for each different outcome. Fails, having printed it all, unless every node did it. */
PTS_MUST_CHECK int pts_replies_print(const char *action, const struct pts_roll_call *call,
				     FILE *out, struct pts_err *err);

#endif
