/* The screen that ends a recording. */
#ifndef PTS_REPORTS_TEXT_SUMMARY_H
#define PTS_REPORTS_TEXT_SUMMARY_H

#include <stdio.h>

#include "merge/profile.h"

/* dir is the recording's folder as the user would type it. */
PTS_MUST_CHECK int pts_summary_print(struct pts_profile *profile, const char *dir, FILE *out,
				     struct pts_err *err);

#endif
