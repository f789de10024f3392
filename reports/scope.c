#include "reports/scope.h"

#include <limits.h>

#include "reports/metric_columns.h"
#include "reports/prose.h"

int pts_scope_run(const struct pts_request *request,
		  int (*view)(const struct pts_scope *scope, struct pts_err *err),
		  struct pts_err *err)
{
	struct pts_groups *groups = NULL;
	struct pts_scope scope = { request, pts_profile_db(request->profile),
				   .is_text = request->format == PTS_FORMAT_TEXT,
				   .groups = &groups };
	int rc = pts_ranks_read(scope.db, "SELECT rank FROM ranks ORDER BY rank", &request->ranks,
				&scope.ranks, err);

	scope.several = scope.ranks.numbers.count > 1;
	if (!rc)
		rc = pts_spread_define(scope.db, &scope.ranks) ? view(&scope, err)
							       : pts_fail_memory(err);
	pts_groups_free(groups);
	pts_spread_define(scope.db, NULL);
	free(scope.ranks.numbers.items);
	return rc;
}

int pts_scope_group(const struct pts_scope *scope, const struct pts_grouping *grouping,
		    struct pts_err *err)
{
	return pts_groups_add(scope->db, &scope->ranks, grouping, scope->groups, err);
}

int pts_scope_first(const struct pts_scope *scope, const char *sql, sqlite3_stmt **rows,
		    struct pts_err *err)
{
	return pts_rows_open(scope->db, sql, rows, err) ?: pts_rows_next(*rows, err);
}

long pts_scope_limit(const struct pts_scope *scope, long usual)
{
	long limit = scope->request->limit;

	if (limit < 0)
		limit = scope->is_text ? usual : 0;
	return limit ?: LONG_MAX;
}

int pts_scope_list(const struct pts_scope *scope, const struct pts_listing *listing,
		   struct pts_err *err)
{
	const struct pts_request *request = scope->request;
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	PTS_AUTO(metric_columns) struct pts_metric_columns columns = { 0 };
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	long limit = pts_scope_limit(scope, listing->usual_rows), count = 0;
	int rc = pts_metric_columns_open(scope, listing, &columns, err);

	if (rc)
		return rc;
	if (listing->heading)
		pts_prose_heading(scope, listing->heading);
	rc = pts_sheet_open(request->out, request->format, request->width, columns.fields.items,
			    columns.fields.count, &sheet, err)
		     ?: pts_scope_first(scope, listing->sql, &rows, err);
	if (!rc && scope->is_text)
		return 0;
	while (rc > 0) {
		rc = count++ < limit ? pts_metric_columns_copy(&columns, rows, sheet, err) : 0;
		if (!rc && count <= limit && scope->is_text && listing->annotate)
			rc = listing->annotate(scope, rows, sheet, err);
		rc = rc ?: pts_rows_next(rows, err);
	}
	rc = rc ?: pts_sheet_finish(sheet, err);
	if (!rc && listing->noun)
		pts_prose_omitted(request, limit, count, listing->noun);
	if (!rc && listing->ends_in_gap)
		pts_prose_gap(request);
	return rc;
}
