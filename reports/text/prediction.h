/* Shows the outcome of ptsample predict, as text or as one JSON object. */
#ifndef PTS_REPORTS_TEXT_PREDICTION_H
#define PTS_REPORTS_TEXT_PREDICTION_H

#include "analysis/prediction.h"
#include "reports/view.h"

PTS_MUST_CHECK int pts_prediction_show(const struct pts_request *request,
				       const struct pts_prediction *prediction,
				       struct pts_err *err);

#endif
