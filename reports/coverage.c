#include "reports/coverage.h"

#include <math.h>

#include "reports/prose.h"

enum {
	ELAPSED,
	WALL,
	PAUSED
};

static struct pts_figure duration_of(sqlite3_stmt *row, int column)
{
	return pts_figure_of(PTS_STYLE_DURATION, pts_rows_number(row, column));
}

int pts_coverage_show(const struct pts_scope *scope, const char *label, struct pts_err *err)
{
	const struct pts_request *request = scope->request;
	const struct pts_window *window = &request->window;
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	char span[96] = "";
	int rc = pts_scope_first(scope,
				 "SELECT (SELECT elapsed_s FROM run), avg(wall_s), avg(paused_s)"
				 " FROM ranks WHERE chosen(rank)",
				 &row, err);

	if (rc <= 0)
		return rc;
	if (isfinite(window->from_s) || isfinite(window->to_s))
		snprintf(span, sizeof(span), "%s%g s to %g s", window->region ? " from " : "",
			 fmax(window->from_s, 0),
			 fmin(window->to_s, pts_rows_number(row, ELAPSED)));
	if (window->region)
		pts_prose(request, label, "The figures below cover region \"%s\"%s.",
			  window->region, span);
	else if (*span)
		pts_prose(request, label, "The figures below cover %s.", span);
	if (pts_rows_number(row, PAUSED) > 0)
		pts_prose(request, label, "Recorded %s%s; %s of pause is left out.",
			  duration_of(row, WALL).text, scope->several ? " a rank" : "",
			  duration_of(row, PAUSED).text);
	return 0;
}
