/* The time that a report covers, in words. */
#ifndef PTS_REPORTS_COVERAGE_H
#define PTS_REPORTS_COVERAGE_H

#include "reports/scope.h"

/* For the summary's head: the window, the region and pauses, if there are any. */
PTS_MUST_CHECK int pts_coverage_show(const struct pts_scope *scope, const char *label,
				     struct pts_err *err);

#endif
