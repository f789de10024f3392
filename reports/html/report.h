/* The whole recording as one HTML file. */
#ifndef PTS_REPORTS_HTML_REPORT_H
#define PTS_REPORTS_HTML_REPORT_H

#include "reports/view.h"

#define PTS_HTML_FILE "report.html"

/* Writes to request->out. view, which may be NULL, names the view that opens. */
PTS_MUST_CHECK int pts_html_write(const struct pts_request *request, const char *view,
				  struct pts_err *err);
/* Replaces report.html in the folder at path, whole or not at all. dir is the user's name for it.
 */
PTS_MUST_CHECK int pts_html_save(struct pts_profile *profile, const char *path, const char *dir,
				 struct pts_err *err);

#endif
