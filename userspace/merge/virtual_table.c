#include "merge/virtual_table.h"

#include <stdbool.h>
#include <stdlib.h>

/* Only their ratio matters: a scan of the logs is dear, and one rank's is much less so. */
#define COST_OF_ALL_ROWS 1e9
#define COST_OF_ONE_VALUE 1e7

struct source {
	const struct pts_virtual_table *table;
	void *context;
};

struct connection {
	sqlite3_vtab base;
	struct source source;
};

struct cursor {
	sqlite3_vtab_cursor base;
	const struct source *source;
	void *scan;
	bool is_open, at_end;
	int64_t row;
};

static int on_connect(sqlite3 *db, void *data, int argc, const char *const *argv,
		      sqlite3_vtab **out, char **message)
{
	const struct source *source = data;
	char *sql = sqlite3_mprintf("CREATE TABLE x (%s)", source->table->columns);
	int rc = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;

	(void)argc, (void)argv, (void)message;
	sqlite3_free(sql);
	if (rc)
		return rc;
	struct connection *connection = calloc(1, sizeof(*connection));

	if (!connection)
		return SQLITE_NOMEM;
	connection->source = *source;
	*out = &connection->base;
	return SQLITE_OK;
}

static int on_disconnect(sqlite3_vtab *connection)
{
	free(connection);
	return SQLITE_OK;
}

static int on_plan(sqlite3_vtab *connection, sqlite3_index_info *plan)
{
	(void)connection;
	plan->estimatedCost = COST_OF_ALL_ROWS;
	for (int i = 0; i < plan->nConstraint; i++) {
		const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];

		if (constraint->usable && constraint->iColumn == 0 &&
		    constraint->op == SQLITE_INDEX_CONSTRAINT_EQ) {
			plan->aConstraintUsage[i].argvIndex = 1;
			plan->estimatedCost = COST_OF_ONE_VALUE;
			break;
		}
	}
	plan->estimatedRows = (sqlite3_int64)plan->estimatedCost;
	return SQLITE_OK;
}

static int on_open(sqlite3_vtab *connection, sqlite3_vtab_cursor **out)
{
	struct cursor *cursor = calloc(1, sizeof(*cursor));

	if (!cursor)
		return SQLITE_NOMEM;
	cursor->source = &((struct connection *)connection)->source;
	*out = &cursor->base;
	return SQLITE_OK;
}

static void end_scan(struct cursor *cursor)
{
	if (cursor->is_open)
		cursor->source->table->close(cursor->scan);
	cursor->is_open = false;
}

static int on_close(sqlite3_vtab_cursor *base)
{
	end_scan((struct cursor *)base);
	free(base);
	return SQLITE_OK;
}

static int report(const struct cursor *cursor, const struct pts_err *err)
{
	sqlite3_free(cursor->base.pVtab->zErrMsg);
	cursor->base.pVtab->zErrMsg = sqlite3_mprintf("%s", err->text);
	return SQLITE_ERROR;
}

static int on_next(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;
	struct pts_err err;
	int rc = cursor->source->table->next(cursor->scan, &err);

	cursor->at_end = rc <= 0;
	cursor->row++;
	return rc < 0 ? report(cursor, &err) : SQLITE_OK;
}

static int on_start(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
		    sqlite3_value **argv)
{
	struct cursor *cursor = (struct cursor *)base;
	const struct source *source = cursor->source;
	int64_t wanted = -1;
	struct pts_err err;

	(void)plan, (void)plan_text;
	if (argc && source->table->number_of)
		wanted = source->table->number_of(source->context,
						  (const char *)sqlite3_value_text(argv[0]) ?: "");
	else if (argc && sqlite3_value_type(argv[0]) == SQLITE_INTEGER)
		wanted = sqlite3_value_int64(argv[0]);
	end_scan(cursor);
	cursor->row = 0;
	if (source->table->open(source->context, wanted < 0 ? -1 : wanted, &cursor->scan, &err))
		return report(cursor, &err);
	cursor->is_open = true;
	return on_next(base);
}

static int on_end_test(sqlite3_vtab_cursor *base)
{
	return ((struct cursor *)base)->at_end;
}

static int on_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int index)
{
	const struct cursor *cursor = (struct cursor *)base;

	cursor->source->table->column(cursor->scan, index, result);
	return SQLITE_OK;
}

static int on_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *out)
{
	*out = ((struct cursor *)base)->row;
	return SQLITE_OK;
}

/* With no xCreate, the table exists under the module's name, and the database is not written. */
static const sqlite3_module module = {
	.xConnect = on_connect,
	.xBestIndex = on_plan,
	.xDisconnect = on_disconnect,
	.xOpen = on_open,
	.xClose = on_close,
	.xFilter = on_start,
	.xNext = on_next,
	.xEof = on_end_test,
	.xColumn = on_column,
	.xRowid = on_row_id,
};

int pts_virtual_table_add(sqlite3 *db, const struct pts_virtual_table *table, void *context,
			  struct pts_err *err)
{
	struct source *source = malloc(sizeof(*source));

	if (!source)
		return pts_fail_memory(err);
	*source = (struct source){ table, context };
	if (sqlite3_create_module_v2(db, table->name, &module, source, free))
		return pts_fail(err, -EIO, "cannot add the table %s: %s", table->name,
				sqlite3_errmsg(db));
	return 0;
}
