#include "reports/text/findings.h"

#include <string.h>

#include "reports/prose.h"

/* More would push the profile off the screen. */
#define MOST_SHOWN 2

/* SQL for a kind as a sentence names it. */
#define TITLE                                                                                      \
	"CASE kind WHEN 'io' THEN 'file I/O' WHEN 'cpu-contention' THEN 'CPU contention'"          \
	" WHEN 'binding' THEN 'poor binding' WHEN 'memory-bound' THEN 'slow memory access'"        \
	" WHEN 'imbalance' THEN 'load imbalance' WHEN 'serial' THEN 'serial work'"                 \
	" WHEN 'network-loss' THEN 'packet loss' ELSE replace(kind, '-', ' ') END"

static void show_finding(const struct pts_request *request, int place, sqlite3_stmt *row)
{
	struct pts_figure duration = pts_figure_duration(pts_rows_number(row, 1));
	char label[16];

	snprintf(label, sizeof(label), "%d. ", place);
	if (!strcmp(pts_rows_text(row, 0) ?: "", "Deadlock"))
		pts_prose(request, label, "Deadlock: hung for %s", duration.text);
	else
		pts_prose(request, label, "%s: about %s (%.0f%% of the %s)", pts_rows_text(row, 0),
			  duration.text, pts_rows_number(row, 2),
			  request->window.region ? "region" : "run");
	pts_prose(request, "   ", "%s", pts_rows_text(row, 3) ?: "");
	pts_prose(request, "   ", "%s", pts_rows_text(row, 4) ?: "");
}

int pts_findings_show(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	int shown = 0;
	int rc = pts_scope_first(
		scope,
		"SELECT upper(substr(title, 1, 1)) || substr(title, 2), seconds,"
		" percent, evidence, advice,"
		" group_concat(format('%s (%.0f%%)', title, percent), ', ')"
		"  OVER (ORDER BY place ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)"
		" FROM (SELECT *, rowid AS place, " TITLE " AS title,"
		"  100 * seconds / (SELECT max(wall_s) FROM ranks) AS percent"
		"  FROM " PTS_CHOSEN_FINDINGS ")"
		" ORDER BY place",
		&row, err);

	for (; rc > 0 && shown < MOST_SHOWN; rc = pts_rows_next(row, err))
		show_finding(scope->request, ++shown, row);
	if (rc > 0)
		pts_prose(scope->request, "Smaller   ", "%s: see the table findings",
			  pts_rows_text(row, 5));
	if (shown)
		pts_prose_gap(scope->request);
	return rc < 0 ? rc : 0;
}

int pts_findings_show_checks(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	int rc = pts_scope_first(
		scope,
		"SELECT CASE outcome WHEN 'ruled out' THEN 'Ruled out '"
		"  WHEN 'found' THEN 'Elsewhere ' ELSE 'Unknown   ' END,"
		" group_concat(titles || coalesce(' (' || detail || ')', ''), '; ')"
		" FROM (SELECT outcome, CASE WHEN detail GLOB '0*%' THEN 'under 1%'"
		"   WHEN outcome = 'found' THEN (SELECT 'rank ' || rank FROM findings f"
		"    WHERE f.kind = checks.kind) ELSE detail END AS detail,"
		"  group_concat(" TITLE ", ', ') AS titles FROM checks"
		"  WHERE kind NOT IN (SELECT kind FROM " PTS_CHOSEN_FINDINGS ")"
		"  GROUP BY 1, 2 ORDER BY min(kind))"
		" GROUP BY outcome ORDER BY outcome DESC",
		&row, err);

	for (; rc > 0; rc = pts_rows_next(row, err))
		pts_prose(scope->request, pts_rows_text(row, 0), "%s", pts_rows_text(row, 1));
	return rc;
}
