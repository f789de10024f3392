/* The page of ptsample scale. */
#ifndef PTS_REPORTS_HTML_SCALING_H
#define PTS_REPORTS_HTML_SCALING_H

#include "analysis/scaling.h"
#include "reports/view.h"

/* Writes to request->out. was_told is whether the user chose between strong and weak. */
PTS_MUST_CHECK int pts_html_write_scaling(const struct pts_request *request,
					  const struct pts_digest *runs, size_t count,
					  const struct pts_scaling *scaling, bool was_told,
					  struct pts_err *err);

#endif
