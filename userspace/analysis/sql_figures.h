/* SQL functions that put numbers into sentences. */
#ifndef PTS_ANALYSIS_SQL_FIGURES_H
#define PTS_ANALYSIS_SQL_FIGURES_H

#include <sqlite3.h>

/*
 * Adds duration(seconds), size(bytes), number(count) and percent(fraction), which give "n/a" for
 * NULL. Returns SQLite's code.
 */
int pts_sql_add_figures(sqlite3 *db);

#endif
