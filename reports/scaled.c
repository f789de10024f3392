#include "reports/scaled.h"

#include <stdio.h>
#include <string.h>

#include "base/figure.h"
#include "reports/rows.h"
#include "reports/traced.h"

static const char *why_none(const char *reason)
{
	if (!strcmp(reason, "attached"))
		return "ptsample attached to the job, and saw no single calls";
	if (!strcmp(reason, "trace-off"))
		return "the job was recorded with --trace off";
	if (!strcmp(reason, "no-calls"))
		return "no MPI call was traced";
	return "at no time were all ranks traced; raise --budget";
}

struct pts_remark pts_scaled_remark(sqlite3 *db)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	struct pts_remark remark = { "" };

	sqlite3_prepare_v2(db, "SELECT reason, fraction, calls FROM examined WHERE reason NOT NULL",
			   -1, &rows, NULL);
	if (sqlite3_step(rows) != SQLITE_ROW)
		return remark;

	const char *reason = pts_rows_text(rows, 0);
	const double fraction = sqlite3_column_double(rows, 1);

	if (fraction <= 0)
		snprintf(remark.text, sizeof(remark.text), "Nothing was examined: %s.",
			 why_none(reason));
	else
		snprintf(remark.text, sizeof(remark.text),
			 "These are estimates, scaled from %s calls in %s of the run: %s.",
			 pts_figure_count(sqlite3_column_double(rows, 2)).text,
			 pts_traced_percent(fraction).text,
			 strcmp(reason, "limit") ? "the time in which all ranks were traced"
						 : "evenly spread stretches, as it has too many");
	return remark;
}
