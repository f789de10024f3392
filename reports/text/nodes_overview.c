/* The nodes side by side. This is also the whole of the view in CSV and JSON. */
#include "base/array.h"
#include "reports/prose.h"
#include "reports/text/nodes.h"

#define USUAL_NODES 20
#define USUAL_OUTLIERS 10

/* Those of node_figures. */
static const struct pts_field figures[] = {
	{ "cpu_busy_pct", "busy %", PTS_STYLE_PERCENT },
	{ "kernel_pct", "kernel %", PTS_STYLE_PERCENT },
	{ "others_pct", "others %", PTS_STYLE_PERCENT },
	{ "steal_pct", "steal %", PTS_STYLE_PERCENT },
	{ "run_delay_pct", "queued %", PTS_STYLE_PERCENT },
	{ "memory_pct", "memory %", PTS_STYLE_PERCENT },
	{ "link_pct", "link %", PTS_STYLE_PERCENT },
	{ "retransmits", "resent", PTS_STYLE_COUNT },
	{ "disk_busy_pct", "disk %", PTS_STYLE_PERCENT },
};

static const struct pts_field identity[] = {
	{ "host", "Node", PTS_STYLE_NAME },
	{ NULL, " " },
	{ "sampler" },
	{ "cpus" },
	{ "ranks", "ranks", PTS_STYLE_COUNT },
	{ "net_tx_bytes" },
	{ "net_rx_bytes" },
	{ "outlier_in" },
};

#define OUTLIER_IN                                                                                 \
	"(SELECT group_concat(figure, ' ') FROM node_figures f WHERE f.host = n.host AND outlier)"

static const char identity_sql[] =
	"WITH homes AS MATERIALIZED (SELECT host, rank FROM ranks)"
	" SELECT host, iif(" OUTLIER_IN " NOT NULL, '*', ''), sampler, cpus,"
	" (SELECT count(*) FROM homes h WHERE h.host = n.host), net_tx_bytes, net_rx_bytes,"
	" coalesce(" OUTLIER_IN ", '')";

struct query {
	sqlite3_str *sql;
	PTS_ARRAY(struct pts_field) fields;
};

static void release_query(struct query *query)
{
	sqlite3_free(sqlite3_str_finish(query->sql));
	free(query->fields.items);
}

static bool add_fields(struct query *query, const struct pts_field *fields, size_t count)
{
	struct pts_field *added = PTS_EXTEND(&query->fields, count);

	return added && memcpy(added, fields, count * sizeof(*fields));
}

/* The node's rows of a table, as an array of objects. */
static int nest_table(const struct pts_scope *scope, struct query *query, const char *table,
		      struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *columns = NULL;
	int rc = pts_rows_open(scope->db,
			       "SELECT group_concat(format(iif(name = 'points', '%Q, json(t.%s)',"
			       "  '%Q, t.\"%w\"'), name, name)) FILTER (WHERE name != 'host'),"
			       " max(name = 'host') FROM pragma_table_info(?)",
			       &columns, err);

	if (rc)
		return rc;
	sqlite3_bind_text(columns, 1, table, -1, SQLITE_STATIC);
	rc = pts_rows_next(columns, err);
	if (rc < 0)
		return rc;
	sqlite3_str_appendf(query->sql, ", (SELECT json_group_array(json_object(%s)) FROM %s t %s)",
			    pts_rows_text(columns, 0), table,
			    pts_rows_number(columns, 1)
				    ? "WHERE t.host = n.host"
				    : "WHERE t.rank IN (SELECT rank FROM homes h"
				      " WHERE h.host = n.host AND chosen(rank))");
	return add_fields(query, &(struct pts_field){ table, NULL, PTS_STYLE_JSON }, 1)
		       ? 0
		       : pts_fail_memory(err);
}

static int list_outliers(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "* Stands out", PTS_STYLE_NAME },
		{ NULL, "in" },
		{ NULL, "with", PTS_STYLE_PERCENT },
		{ NULL, "median node", PTS_STYLE_PERCENT },
	};

	__attribute__((cleanup(release_query))) struct query query = { sqlite3_str_new(NULL) };

	sqlite3_str_appendall(query.sql, "WITH titles (figure, title, is_count) AS (VALUES ");
	for (size_t i = 0; i < PTS_COUNT(figures); i++)
		sqlite3_str_appendf(query.sql, "%s(%Q, %Q, %d)", i ? ", " : "", figures[i].key,
				    figures[i].title, figures[i].style == PTS_STYLE_COUNT);
	sqlite3_str_appendall(
		query.sql,
		") SELECT host, title, iif(is_count, amount(value, ''), value),"
		" iif(is_count, amount(median, ''), median) FROM node_figures JOIN titles"
		" USING (figure) WHERE outlier AND " PTS_CHOSEN_HOST
		" ORDER BY abs(value - median) / margin DESC");
	if (sqlite3_str_errcode(query.sql))
		return pts_fail_memory(err);
	return PTS_NODES_LIST(scope, sqlite3_str_value(query.sql), fields, USUAL_OUTLIERS,
			      "outliers", err);
}

int pts_nodes_overview(const struct pts_scope *scope, const char *tables, struct pts_err *err)
{
	__attribute__((cleanup(release_query))) struct query query = { sqlite3_str_new(NULL) };
	PTS_AUTO(memory) char *names = strdup(tables);
	int rc = 0;

	if (!names || !add_fields(&query, identity, PTS_COUNT(identity)) ||
	    !add_fields(&query, figures, PTS_COUNT(figures)))
		return pts_fail_memory(err);
	sqlite3_str_appendall(query.sql, identity_sql);
	for (size_t i = 0; i < PTS_COUNT(figures); i++)
		sqlite3_str_appendf(query.sql,
				    ", (SELECT CAST(value AS %s) FROM node_figures f"
				    " WHERE f.host = n.host AND figure = %Q)",
				    figures[i].style == PTS_STYLE_COUNT ? "INTEGER" : "REAL",
				    figures[i].key);
	for (char *rest = names, *table; !rc && (table = strtok_r(rest, " ", &rest));)
		rc = nest_table(scope, &query, table, err);
	sqlite3_str_appendall(query.sql, PTS_NODES_IN_ORDER);
	if (rc || sqlite3_str_errcode(query.sql))
		return rc ?: pts_fail_memory(err);

	const struct pts_listing listing = {
		sqlite3_str_value(query.sql),
		query.fields.items,
		query.fields.count,
		USUAL_NODES,
		"nodes",
		.ends_in_gap = true,
	};

	rc = pts_scope_list(scope, &listing, err);
	return rc || !scope->is_text ? rc : list_outliers(scope, err);
}
