#include "reports/traced.h"

#include <math.h>
#include <stdio.h>

#include "reports/rows.h"

double pts_traced_share(sqlite3 *db)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;

	sqlite3_prepare_v2(db, "SELECT coalesce(traced_fraction, 1) FROM run", -1, &rows, NULL);
	return sqlite3_step(rows) == SQLITE_ROW ? sqlite3_column_double(rows, 0) : 1;
}

struct pts_percent pts_traced_percent(double fraction)
{
	struct pts_percent percent = { "100%" };

	if (fraction > 0 && fraction < 1e-4)
		return (struct pts_percent){ "<0.01%" };
	if (fraction < 1)
		snprintf(percent.text, sizeof(percent.text), "%.2g%%", fmin(100 * fraction, 99));
	return percent;
}
