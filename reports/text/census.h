/* What ctl stacks prints: like stacks merged, who waits for whom, and the deadlock if there is one.
 */
#ifndef PTS_REPORTS_TEXT_CENSUS_H
#define PTS_REPORTS_TEXT_CENSUS_H

#include "analysis/census.h"

PTS_MUST_CHECK int pts_census_print(const struct pts_census *census, FILE *out,
				    struct pts_err *err);

#endif
