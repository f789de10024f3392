/* What several views say of counted events. */
#ifndef PTS_REPORTS_TEXT_COUNTERS_H
#define PTS_REPORTS_TEXT_COUNTERS_H

#include "reports/scope.h"

/*
 * The table metric_sums: function, metric, weighted, seconds, scaled. weighted / seconds is the
 * mean over the ranks, by their time in the function.
 */
extern const struct pts_grouping pts_metric_sums;

/* Gives false if the table counters has rows; else true, and why it has none. */
bool pts_counters_are_missing(sqlite3 *db, struct pts_err *reason);
/* The summary's line: the ranks' metrics, or why there are none. */
PTS_MUST_CHECK int pts_counters_summarize(const struct pts_scope *scope, struct pts_err *err);

/* SQL for a metric's value as text, marked if it is scaled. */
#define PTS_METRIC_TEXT(value, scaled)                                                             \
	"iif(" value " IS NULL, NULL, iif(" scaled ", '~', '')) || format(iif(abs(" value          \
	") >= 1000, '%,d', '%.3g'), " value ")"

#endif
