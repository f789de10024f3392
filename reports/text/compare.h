/* The views of several recordings. Of the request they use only where and how to write. */
#ifndef PTS_REPORTS_TEXT_COMPARE_H
#define PTS_REPORTS_TEXT_COMPARE_H

#include "analysis/difference.h"
#include "analysis/scaling.h"
#include "reports/view.h"

PTS_MUST_CHECK int pts_view_diff(const struct pts_request *request, const struct pts_digest runs[2],
				 const struct pts_changes *changes, struct pts_err *err);
/* was_told is whether the user chose between strong and weak. */
PTS_MUST_CHECK int pts_view_scale(const struct pts_request *request, const struct pts_digest *runs,
				  size_t count, const struct pts_scaling *scaling, bool was_told,
				  struct pts_err *err);

/* What those two share. */

struct pts_label {
	char text[1024];
};

struct pts_label pts_compare_label(const struct pts_item *item);
/* +0.125, or ~+0.125 within the sampling error. */
struct pts_figure pts_compare_signed(double seconds, bool is_within_error);
/* How many rows a table may have. */
long pts_compare_limit(const struct pts_request *request);
/* Says what makes the runs unlike each other, or unfit to compare. */
void pts_compare_caveats(const struct pts_request *request, const struct pts_digest *runs,
			 size_t count);

/* NULL for NAN, and for what no integer holds. */
static inline struct pts_cell pts_compare_count(double count)
{
	return count >= 0 && count < 0x1p63 ? pts_cell_integer((int64_t)count) : pts_cell_null();
}

#endif
