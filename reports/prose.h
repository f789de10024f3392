/* The sentences around a view's tables. With CSV and JSON they go to request->remarks. */
#ifndef PTS_REPORTS_PROSE_H
#define PTS_REPORTS_PROSE_H

#include "reports/scope.h"

#define PTS_USUAL_NOTES 10

/* A paragraph that is safe for a terminal and wrapped to it, hanging under its label. */
PTS_PRINTF(3, 4)
void pts_prose(const struct pts_request *request, const char *label, const char *format, ...);
/* Text only: an empty line. */
void pts_prose_gap(const struct pts_request *request);
/* Text only: "Flat profile of rank 3, from 1 s to 2 s", and an empty line. */
void pts_prose_heading(const struct pts_scope *scope, const char *title);
/* Text only: names the request's region, if it has one, above a report without a heading. */
void pts_prose_region(const struct pts_request *request);
/* The notes on what a profile's region lacks, for a command that shows no others. */
void pts_prose_region_notes(const struct pts_profile *profile, FILE *remarks);
/* Says how to see all, if count is past the limit. */
void pts_prose_omitted(const struct pts_request *request, long limit, long count, const char *noun);
/* Says so if the chosen ranks have no samples. */
PTS_MUST_CHECK int pts_prose_if_unsampled(const struct pts_scope *scope, struct pts_err *err);
/* The same, and explains stacks that are not whole. */
PTS_MUST_CHECK int pts_prose_samples(const struct pts_scope *scope, struct pts_err *err);
/* The recording's notes, up to limit. */
PTS_MUST_CHECK int pts_prose_notes(const struct pts_request *request, const char *label, int limit,
				   struct pts_err *err);

static inline const char *pts_plural(double count)
{
	return count == 1 ? "" : "s";
}

#endif
