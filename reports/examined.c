#include "reports/examined.h"

#include "reports/rows.h"

static double number_from(sqlite3 *db, const char *sql)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;

	sqlite3_prepare_v2(db, sql, -1, &rows, NULL);
	return sqlite3_step(rows) == SQLITE_ROW ? sqlite3_column_double(rows, 0) : 0;
}

bool pts_is_attached(sqlite3 *db)
{
	return number_from(db, "SELECT attached FROM run");
}

const char *pts_waits_lack(sqlite3 *db)
{
	if (number_from(db, "SELECT 1 FROM rank_waits"))
		return NULL;
	if (pts_is_attached(db))
		return PTS_ATTACHED_REASON;
	if (number_from(db, "SELECT 1 FROM examined, ranks WHERE fraction < 0.01 AND paused_s > 99 "
			    "* wall_s"))
		return "some rank was paused throughout; record all ranks at the same time";
	if (!number_from(db, "SELECT 1 FROM mpi_calls"))
		return "no MPI calls were recorded";
	if (number_from(db, "SELECT trace = 'off' FROM run"))
		return "no calls were traced; record again without --trace off";
	if (pts_traced_share(db) < 1)
		return "at no time were all ranks traced; record again with --trace all";
	return "no rank communicated in this time";
}

double pts_waits_examined(sqlite3 *db)
{
	return number_from(db, "SELECT coalesce(total(mpi_s * examined_fraction) / total(mpi_s), 1)"
			       " FROM ranks LEFT JOIN rank_waits USING (rank)"
			       " WHERE EXISTS (SELECT 1 FROM examined WHERE reason NOT NULL)");
}
