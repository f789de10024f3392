/* The summary's top functions and MPI call sites. */
#ifndef PTS_REPORTS_TEXT_SUMMARY_TABLES_H
#define PTS_REPORTS_TEXT_SUMMARY_TABLES_H

#include "reports/scope.h"

/* As many rows as fit in so many lines, but at least the first function. --limit overrides that. */
PTS_MUST_CHECK int pts_summary_show_tables(const struct pts_scope *scope, bool is_mpi, int lines,
					   struct pts_err *err);

#endif
