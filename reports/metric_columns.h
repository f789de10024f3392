/* The user's metrics as further columns of a listing, computed from its keyed ones. */
#ifndef PTS_REPORTS_METRIC_COLUMNS_H
#define PTS_REPORTS_METRIC_COLUMNS_H

#include "base/array.h"
#include "base/table.h"
#include "reports/scope.h"

struct pts_metric_columns {
	const struct pts_own_metrics *metrics;
	const struct pts_listing *listing;
	PTS_ARRAY(struct pts_field) fields;	  /* The listing's, with two for each metric. */
	size_t place;				  /* Of the first of those. */
	PTS_ARRAY(struct pts_variable) variables; /* The listing's numbers, then its extras. */
	struct pts_table extras; /* By name, to a table of struct pts_result by a row's key. */
	struct pts_result results[PTS_MAX_OWN_METRICS];
};

/* Gives -EINVAL for a metric that does not fit the listing. Release them after a failure too. */
PTS_MUST_CHECK int pts_metric_columns_open(const struct pts_scope *scope,
					   const struct pts_listing *listing,
					   struct pts_metric_columns *out, struct pts_err *err);
void pts_metric_columns_release(struct pts_metric_columns *columns);
#define pts_drop_metric_columns pts_metric_columns_release

/* Sets columns->results for the listing's current row. */
PTS_MUST_CHECK int pts_metric_columns_evaluate(struct pts_metric_columns *columns,
					       sqlite3_stmt *row, struct pts_err *err);
/* Adds the row and its metrics to a sheet that has columns->fields. */
PTS_MUST_CHECK int pts_metric_columns_copy(struct pts_metric_columns *columns, sqlite3_stmt *row,
					   struct pts_sheet *sheet, struct pts_err *err);

#endif
