/* --rank, --from and --to, for the commands that take them. A wrong one gives -EINVAL. */
#ifndef PTS_CLI_SELECTION_H
#define PTS_CLI_SELECTION_H

#include "reports/view.h"

PTS_MUST_CHECK int pts_selection_take_time(const char *option, const char *value, double *seconds,
					   struct pts_err *err);
PTS_MUST_CHECK int pts_selection_check_window(const struct pts_request *request,
					      struct pts_err *err);
/* Against request->profile. */
PTS_MUST_CHECK int pts_selection_check(const struct pts_request *request, struct pts_err *err);

#endif
