/* How to read the view, and why it lacks what it lacks. */
#include "reports/prose.h"
#include "reports/text/nodes.h"

static const char gaps_sql[] =
	"SELECT subject, reason, count(*), min(host),"
	" (SELECT count(*) FROM nodes WHERE " PTS_CHOSEN_HOST ")"
	" FROM unmeasured WHERE " PTS_CHOSEN_HOST " GROUP BY 1, 2 ORDER BY 1, 2";

static void explain(const struct pts_request *request)
{
	pts_prose(
		request, "",
		"others is user time outside the ranks, queued a rank's wait for a CPU. For "
		"queued, memory, link and disk, a node's row has its worst. A resource's %% is of "
		"its capacity: the mean of a rate, the peak of a level. Charts span the time "
		"shown, from _ (none) through .:-=+* to # (their own peak). Resources that went "
		"unused are left out. ~ marks an estimate.");
}

static int show_gaps(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *gap = NULL;
	int rc = pts_scope_first(scope, gaps_sql, &gap, err);

	if (scope->is_text)
		explain(scope->request);
	for (; rc > 0; rc = pts_rows_next(gap, err)) {
		double nodes = pts_rows_number(gap, 2);
		char where[128] = "";

		if (nodes == 1 && pts_rows_number(gap, 4) > 1)
			snprintf(where, sizeof(where), " on %s", pts_rows_text(gap, 3));
		else if (nodes < pts_rows_number(gap, 4))
			snprintf(where, sizeof(where), " on %.0f nodes", nodes);
		pts_prose(scope->request, "Not measured: ", "%s%s: %s.", pts_rows_text(gap, 0),
			  where, pts_rows_text(gap, 1));
	}
	return rc;
}

const struct pts_node_section pts_nodes_unmeasured = { .of_ranks = show_gaps,
						       .tables = "unmeasured" };
