#include "reports/query.h"

#include <ctype.h>
#include <stdbool.h>

#include "reports/examined.h"
#include "reports/rows.h"
#include "reports/text/counters.h"
#include "reports/traced.h"

/* Without a word, their emptiness would read as "no waits" or "nothing found". */
static const char *const of_waiting[] = { "waits",	    "wait_sites",      "rank_waits",
					  "critical_path",  "critical_parts",  "critical_segments",
					  "supersteps",	    "superstep_ranks", "superstep_fit",
					  "superstep_bars", "root_causes" };

static const char *const of_events[] = { "calls", "messages" };

struct tables_read {
	bool of_events[PTS_COUNT(of_events)];
	bool counters;
	const char *of_waiting;
};

#define PUBLIC_TABLES                                                                              \
	"SELECT name FROM pragma_table_list WHERE name NOT GLOB '_*' AND name NOT GLOB 'sqlite_*'" \
	" UNION SELECT name FROM pragma_module_list WHERE name IN ('samples', 'calls', "           \
	"'messages', 'windows', 'imbalance', 'columns', 'visits', 'user_counter_series')"

static int notice_tables(void *context, int action, const char *table, const char *column,
			 const char *database, const char *view)
{
	struct tables_read *was_read = context;

	(void)column, (void)database, (void)view;
	for (size_t i = 0; action == SQLITE_READ && i < PTS_COUNT(of_events); i++)
		was_read->of_events[i] |= !strcasecmp(table, of_events[i]);
	for (size_t i = 0; action == SQLITE_READ && i < PTS_COUNT(of_waiting); i++)
		if (!strcasecmp(table, of_waiting[i]))
			was_read->of_waiting = of_waiting[i];
	was_read->counters |= action == SQLITE_READ && !strcasecmp(table, "counters");
	return SQLITE_OK;
}

static bool is_in_word(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}

static bool mentions(const char *sql, const char *word)
{
	for (const char *at = sql; (at = strcasestr(at, word)); at++)
		if ((at == sql || !is_in_word(at[-1])) && !is_in_word(at[strlen(word)]))
			return true;
	return false;
}

/* The public tables; or, with sql, the columns of those that it mentions. NULL if there are none.
 */
static char *list_names(sqlite3 *db, const char *sql)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	sqlite3_str *list = sqlite3_str_new(db);

	sqlite3_prepare_v2(db,
			   "SELECT t.name, (SELECT group_concat(name, ', ') FROM"
			   " pragma_table_info(t.name)) FROM (" PUBLIC_TABLES ") t ORDER BY 1",
			   -1, &rows, NULL);
	while (sqlite3_step(rows) == SQLITE_ROW) {
		const char *table = pts_rows_text(rows, 0);
		bool is_first = !sqlite3_str_length(list);

		if (!sql)
			sqlite3_str_appendf(list, "%s%s", is_first ? "" : ", ", table);
		else if (mentions(sql, table))
			sqlite3_str_appendf(list, "%s%s has %s", is_first ? "" : "; ", table,
					    pts_rows_text(rows, 1));
	}
	return sqlite3_str_finish(list);
}

static int refuse_to_write(struct pts_err *err)
{
	return pts_fail(err, -EINVAL, "bad SQL: a query can only read; give a SELECT");
}

static int explain_refusal(sqlite3 *db, const char *sql, struct pts_err *err)
{
	struct pts_err cause;

	pts_err_set(&cause, "%.300s", sqlite3_errmsg(db));
	if (sqlite3_errcode(db) == SQLITE_READONLY || strstr(cause.text, "be modified") ||
	    strstr(cause.text, "cannot modify"))
		return refuse_to_write(err);
	if (sqlite3_errcode(db) != SQLITE_ERROR)
		return pts_fail(err, -EIO, "cannot read the recording: %s; rebuild it with %s",
				cause.text, "ptsample merge");
	if (!strstr(cause.text, "no such table") && !strstr(cause.text, "no such column"))
		return pts_fail(err, -EINVAL, "bad SQL: %s; give one SELECT in SQLite's dialect",
				cause.text);
	char *columns = strstr(cause.text, "no such column") ? list_names(db, sql) : NULL;
	char *tables = list_names(db, NULL);
	int rc = pts_fail(err, -EINVAL, "bad SQL: %s; %s%s", cause.text,
			  columns ? "" : "select FROM one of ", columns ?: tables ?: "the tables");

	sqlite3_free(columns);
	sqlite3_free(tables);
	return rc;
}

static int check_statement(sqlite3 *db, sqlite3_stmt *rows, const char *rest, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *second = NULL;

	if (!rows)
		return pts_fail(err, -EINVAL, "the SQL is empty; try \"SELECT * FROM ranks\"");
	/* ATTACH and BEGIN count as read-only, but give no columns. */
	if (!sqlite3_stmt_readonly(rows) || !sqlite3_column_count(rows))
		return refuse_to_write(err);
	if (sqlite3_prepare_v2(db, rest, -1, &second, NULL) || second)
		return pts_fail(err, -EINVAL,
				"bad SQL: there is more than one statement; run one at a time");
	if (sqlite3_bind_parameter_count(rows))
		return pts_fail(err, -EINVAL,
				"bad SQL: nothing fills the parameter %s; write its value instead",
				sqlite3_bind_parameter_name(rows, 1) ?: "?");
	return 0;
}

static int write_rows(sqlite3_stmt *rows, enum pts_format format, FILE *out, struct pts_err *err)
{
	int count = sqlite3_column_count(rows);
	struct pts_field fields[count];
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;

	for (int i = 0; i < count; i++) {
		const char *name = sqlite3_column_name(rows, i);

		if (!name)
			return pts_fail_memory(err);
		fields[i] = (struct pts_field){ name, name };
	}
	int rc = pts_sheet_open(out, format, 0, fields, count, &sheet, err);

	while (!rc && (rc = pts_rows_next(rows, err)) > 0)
		rc = pts_rows_copy(rows, sheet, err);
	return rc ?: pts_sheet_finish(sheet, err);
}

static void remark_on_windows(sqlite3 *db, const char *table, FILE *remarks)
{
	double fraction = pts_traced_share(db);

	if (fraction < 1)
		fprintf(remarks,
			"Note: table %s holds only the tracing windows, with %s of the calls; "
			"mpi_calls and pairs count all\n",
			table, pts_traced_percent(fraction).text);
}

static void remark_on_waiting(sqlite3 *db, const char *table, FILE *remarks)
{
	const char *lack = pts_waits_lack(db);

	if (lack)
		fprintf(remarks, "Note: waiting is not measured in table %s: %s\n", table, lack);
	else if (pts_waits_examined(db) < PTS_ALL_EXAMINED)
		fprintf(remarks, "Note: table %s is an estimate from %s of the time in MPI\n",
			table, pts_traced_percent(pts_waits_examined(db)).text);
}

static void remark_on_counters(sqlite3 *db, FILE *remarks)
{
	struct pts_err reason;

	if (pts_counters_are_missing(db, &reason))
		fprintf(remarks, "Note: table counters is empty because it is not measured: %s\n",
			reason.text);
}

int pts_query_run(sqlite3 *db, const char *sql, enum pts_format format, FILE *out, FILE *remarks,
		  struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	struct tables_read was_read = { 0 };
	const char *rest;

	sqlite3_set_authorizer(db, notice_tables, &was_read);
	int refused = sqlite3_prepare_v2(db, sql, -1, &rows, &rest);

	sqlite3_set_authorizer(db, NULL, NULL);
	if (refused)
		return explain_refusal(db, sql, err);
	int rc = check_statement(db, rows, rest, err) ?: write_rows(rows, format, out, err);

	if (!rc && was_read.of_waiting)
		remark_on_waiting(db, was_read.of_waiting, remarks);
	if (!rc && was_read.counters)
		remark_on_counters(db, remarks);
	for (size_t i = 0; !rc && i < PTS_COUNT(of_events); i++)
		if (was_read.of_events[i])
			remark_on_windows(db, of_events[i], remarks);
	return rc;
}
