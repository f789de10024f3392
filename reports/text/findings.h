/* The summary's verdict: what held the job back, and what did not. */
#ifndef PTS_REPORTS_TEXT_FINDINGS_H
#define PTS_REPORTS_TEXT_FINDINGS_H

#include "reports/scope.h"

/* SQL for the findings about the chosen ranks, or about no rank in particular. */
#define PTS_CHOSEN_FINDINGS "findings WHERE rank IS NULL OR chosen(rank)"
/* SQL for those as an array of objects, the costliest first. */
#define PTS_FINDINGS_AS_JSON                                                                       \
	"(SELECT json_group_array(json_object('kind', kind, 'rank', rank, 'host', host,"           \
	" 'culprit', culprit, 'seconds', seconds, 'method', method, 'evidence', evidence,"         \
	" 'advice', advice)) FROM (SELECT * FROM " PTS_CHOSEN_FINDINGS " ORDER BY rowid))"

/* The costliest findings. */
PTS_MUST_CHECK int pts_findings_show(const struct pts_scope *scope, struct pts_err *err);
/* What was ruled out, and what could not be measured. */
PTS_MUST_CHECK int pts_findings_show_checks(const struct pts_scope *scope, struct pts_err *err);

#endif
