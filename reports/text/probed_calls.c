#include "reports/text/probed_calls.h"

const char *pts_probed_calls_legend(const struct pts_scope *scope)
{
	PTS_AUTO(rows) sqlite3_stmt *row = NULL;
	struct pts_err ignored; /* The view has met it already. */

	if (pts_scope_first(scope,
			    "WITH " PTS_PROBED
			    " SELECT count(*), max(partial OR estimated) FROM probed",
			    &row, &ignored) <= 0 ||
	    !sqlite3_column_int(row, 0))
		return "Only MPI calls are counted";
	if (!sqlite3_column_int(row, 1))
		return "Only MPI calls and probed functions are counted";
	return "+ marks a probe that covered part of the run, and ~ an estimate. Only MPI calls "
	       "and "
	       "probed functions are counted";
}
