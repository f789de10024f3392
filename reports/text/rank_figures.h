/* The user's metrics for each rank, as the summary gives them. */
#ifndef PTS_REPORTS_TEXT_RANK_FIGURES_H
#define PTS_REPORTS_TEXT_RANK_FIGURES_H

#include "reports/scope.h"

/* A line for each --metric: its mean over the ranks, and its extremes. */
PTS_MUST_CHECK int pts_rank_metrics_summarize(const struct pts_scope *scope, struct pts_err *err);

#endif
