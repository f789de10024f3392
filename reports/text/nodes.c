/* The nodes view: a row for each node, then the first few in full, then what befell the ranks. */
#include "reports/text/nodes.h"

#include "reports/prose.h"

#define USUAL_DESCRIBED 3

static const struct pts_node_section *const sections[] = {
	&pts_nodes_resources, &pts_nodes_cpu,  &pts_nodes_scheduler, &pts_nodes_network,
	&pts_nodes_memory,    &pts_nodes_disk, &pts_nodes_counters,  &pts_nodes_unmeasured,
};

static int describe_nodes(const struct pts_scope *scope, struct pts_nodes_context *context,
			  struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *nodes = NULL;
	long left = pts_scope_limit(scope, USUAL_DESCRIBED);
	int rc = pts_scope_first(scope, "SELECT host" PTS_NODES_IN_ORDER, &nodes, err);

	for (; rc > 0 && left; left--) {
		context->host = pts_rows_text(nodes, 0);
		rc = 0;
		for (size_t i = 0; !rc && i < PTS_COUNT(sections); i++)
			rc = sections[i]->of_node ? sections[i]->of_node(scope, err) : 0;
		context->host = NULL;
		rc = rc ?: pts_rows_next(nodes, err);
	}
	if (rc > 0) {
		pts_prose(scope->request, "", "To see another node in full, give a --rank of it.");
		pts_prose_gap(scope->request);
	}
	return rc < 0 ? rc : 0;
}

static int show_text(const struct pts_scope *scope, struct pts_nodes_context *context,
		     struct pts_err *err)
{
	pts_prose_heading(scope, "Nodes");

	int rc = pts_nodes_overview(scope, "", err) ?: describe_nodes(scope, context, err);

	for (size_t i = 0; !rc && i < PTS_COUNT(sections); i++)
		rc = sections[i]->of_ranks ? sections[i]->of_ranks(scope, err) : 0;
	return rc;
}

static int show_data(const struct pts_scope *scope, struct pts_err *err)
{
	char tables[1024] = "";

	for (size_t i = 0; scope->request->format == PTS_FORMAT_JSON && i < PTS_COUNT(sections);
	     i++)
		snprintf(strchr(tables, '\0'), sizeof(tables) - strlen(tables), "%s%s",
			 i ? " " : "", sections[i]->tables);
	return pts_nodes_overview(scope, tables, err) ?: pts_nodes_unmeasured.of_ranks(scope, err);
}

static int show(const struct pts_scope *scope, struct pts_err *err)
{
	struct pts_nodes_context context = { scope->request };
	int rc = pts_nodes_define(scope->db, &context) ? 0 : pts_fail_memory(err);

	rc = rc ?: scope->is_text ? show_text(scope, &context, err) : show_data(scope, err);
	pts_nodes_define(scope->db, NULL);
	return rc;
}

int pts_view_nodes(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show, err);
}
