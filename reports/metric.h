/* The user's own metrics: --metric 'name=expression', in the arithmetic of base/formula.h. */
#ifndef PTS_REPORTS_METRIC_H
#define PTS_REPORTS_METRIC_H

#include "base/figure.h"
#include "base/formula.h"

#define PTS_MAX_OWN_METRICS 16
#define PTS_MAX_METRIC_NAME 40

struct pts_own_metric {
	char name[PTS_MAX_METRIC_NAME + 1];
	const char *formula; /* Points into the option. */
};

/* All zeros is none. A metric may use those before it. */
struct pts_own_metrics {
	struct pts_own_metric items[PTS_MAX_OWN_METRICS];
	size_t count;
};

/* option must outlive metrics. Gives -EINVAL for a wrong one. */
PTS_MUST_CHECK int pts_own_metrics_add(struct pts_own_metrics *metrics, const char *option,
				       struct pts_err *err);
/*
 * Fills results, one for each metric. Whatever the values are, it gives -EINVAL for a faulty
 * formula or a name that is taken, with the names that there are: so try it before printing
 * anything.
 */
PTS_MUST_CHECK int pts_own_metrics_evaluate(const struct pts_own_metrics *metrics,
					    struct pts_variables variables,
					    struct pts_result *results, struct pts_err *err);
/* For text: four digits or a whole number, after a ~ if it is an estimate; or n/a. */
struct pts_figure pts_own_metric_figure(struct pts_result result);

#endif
