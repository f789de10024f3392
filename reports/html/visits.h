/* The visits of regions and probes that the timeline draws under its rows. */
#ifndef PTS_REPORTS_HTML_VISITS_H
#define PTS_REPORTS_HTML_VISITS_H

#include "reports/html/page.h"

/* Of the main threads of the chosen ranks among few. */
PTS_MUST_CHECK int pts_page_write_visits(struct pts_page *page, const struct pts_model *few,
					 struct pts_err *err);

#endif
