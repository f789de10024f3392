/* Runs a user's SQL on a profile. */
#ifndef PTS_REPORTS_QUERY_H
#define PTS_REPORTS_QUERY_H

#include <sqlite3.h>

#include "reports/table.h"

/*
 * Takes one statement that only reads; gives -EINVAL for anything else. Says on remarks which of
 * the tables that it read are not measured.
 */
PTS_MUST_CHECK int pts_query_run(sqlite3 *db, const char *sql, enum pts_format format, FILE *out,
				 FILE *remarks, struct pts_err *err);

#endif
