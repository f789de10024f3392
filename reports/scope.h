/* A view at work: the ranks that it covers, and tables straight from SQL. */
#ifndef PTS_REPORTS_SCOPE_H
#define PTS_REPORTS_SCOPE_H

#include "reports/groups.h"
#include "reports/rows.h"
#include "reports/spread.h"
#include "reports/view.h"

struct pts_scope {
	const struct pts_request *request;
	sqlite3 *db; /* With the functions of spread.h. */
	struct pts_ranks ranks;
	bool several; /* More than one rank. */
	bool is_text;
	struct pts_groups **groups;
};

PTS_MUST_CHECK int pts_scope_run(const struct pts_request *request,
				 int (*view)(const struct pts_scope *scope, struct pts_err *err),
				 struct pts_err *err);
/* Adds a table of groups of the chosen ranks' rows, until the view ends. */
PTS_MUST_CHECK int pts_scope_group(const struct pts_scope *scope,
				   const struct pts_grouping *grouping, struct pts_err *err);
/* Prepares and steps to the first row. Returns 1 if there is one, else 0 or a failure. */
PTS_MUST_CHECK int pts_scope_first(const struct pts_scope *scope, const char *sql,
				   sqlite3_stmt **rows, struct pts_err *err);
/* How many rows to show, given the view's own choice for text. */
long pts_scope_limit(const struct pts_scope *scope, long usual);

struct pts_listing {
	const char *sql; /* One column for each field. */
	const struct pts_field *fields;
	size_t field_count;
	long usual_rows;
	const char *noun; /* "functions". With NULL, rows past the limit go unmentioned. */
	/* Text only. May be NULL. Adds lines below the row that has just been written. */
	int (*annotate)(const struct pts_scope *scope, sqlite3_stmt *row, struct pts_sheet *sheet,
			struct pts_err *err);
	bool ends_in_gap;
	const char *heading; /* May be NULL. */
	bool takes_metrics;  /* Each --metric adds a column, and can use the keys of the others. */
	/* May be NULL. More for them: a row's first column, a name, a summand, 1 if estimated. */
	const char *extras;
};

/* Writes a table in the request's format. Text without rows is left out altogether. */
PTS_MUST_CHECK int pts_scope_list(const struct pts_scope *scope, const struct pts_listing *listing,
				  struct pts_err *err);

/* SQL for a function's name, with its nearest named caller if it has no name of its own. */
#define PTS_FUNCTION_LABEL "function || coalesce(' (under ' || named_caller || ')', '')"
/* SQL: this MPI function starts or ends the span of wall_s, and so has no share of it. */
#define PTS_IS_OUTSIDE_RUN "function IN ('MPI_Init', 'MPI_Init_thread', 'MPI_Finalize')"

#endif
