/* The timeline's rows of regions and of probes. */
#ifndef PTS_REPORTS_TEXT_TIMELINE_MARKS_H
#define PTS_REPORTS_TEXT_TIMELINE_MARKS_H

#include "reports/text/timeline.h"

/* Starts as zeros but for scope. */
struct pts_mark_rows {
	const struct pts_scope *scope;
	struct pts_table letters; /* From a name to its capital, in the order of first use. */
	bool has_others;
};

void pts_drop_mark_rows(struct pts_mark_rows *rows);

/* For the index-th of the chosen ranks: up to two lines, whose columns start after indent. */
PTS_MUST_CHECK int pts_mark_rows_draw(struct pts_mark_rows *rows, size_t index,
				      const struct pts_time_axis *axis, int indent,
				      struct pts_err *err);
/* The legend of all that was drawn. */
void pts_mark_rows_explain(const struct pts_mark_rows *rows, bool has_bands);

#endif
