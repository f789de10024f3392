/* The sections of the nodes view. A new one is a file, and a line here and in nodes.c. */
#ifndef PTS_REPORTS_TEXT_NODES_H
#define PTS_REPORTS_TEXT_NODES_H

#include "reports/scope.h"

/*
 * Besides chosen(rank), a section's SQL has this_host(), the node that is being described;
 * amount(number, unit), a figure as text; and chart(points), for those of node_trends.
 */
struct pts_node_section {
	/* Both may be NULL. The first runs for each node described, the second after them all. */
	int (*of_node)(const struct pts_scope *scope, struct pts_err *err);
	int (*of_ranks)(const struct pts_scope *scope, struct pts_err *err);
	/* What JSON nests in each node: tables with a host or a rank, divided by spaces. */
	const char *tables;
};

extern const struct pts_node_section pts_nodes_resources, pts_nodes_cpu, pts_nodes_scheduler,
	pts_nodes_network, pts_nodes_memory, pts_nodes_disk, pts_nodes_counters,
	pts_nodes_unmeasured;

#define PTS_NODES_USUAL_ROWS 8

/* SQL: with --rank, only the nodes of those ranks are shown. */
#define PTS_CHOSEN_HOST "(all_ranks() OR host IN (SELECT host FROM ranks WHERE chosen(rank)))"
/* SQL for the nodes to show, those that stand out most first, and the launcher's last. */
#define PTS_NODES_IN_ORDER                                                                         \
	" FROM nodes n WHERE " PTS_CHOSEN_HOST " ORDER BY"                                         \
	" (SELECT max(abs(value - median) / margin) FROM node_figures f"                           \
	"  WHERE f.host = n.host AND outlier) DESC,"                                               \
	" host IN (SELECT host FROM ranks) DESC, length(host), host"
/* SQL for a column of rank_totals, in a query on "ranks r". */
#define PTS_RANK_TOTAL(column, metric)                                                             \
	"(SELECT " column " FROM rank_totals t WHERE t.rank = r.rank AND metric = 'rank." metric   \
	"')"

/* A table of text, left out if it has no rows. fields is an array. */
#define PTS_NODES_LIST(scope, sql, fields, rows, noun, err)                                        \
	pts_scope_list(scope,                                                                      \
		       &(struct pts_listing){ sql, fields, PTS_COUNT(fields), rows, noun,          \
					      .ends_in_gap = true },                               \
		       err)

/* A row for each node. In JSON it nests the tables that are named, divided by spaces. */
PTS_MUST_CHECK int pts_nodes_overview(const struct pts_scope *scope, const char *tables,
				      struct pts_err *err);

struct pts_nodes_context {
	const struct pts_request *request;
	const char *host;
};

/* Defines the functions named above; NULL for context removes them. */
bool pts_nodes_define(sqlite3 *db, struct pts_nodes_context *context);

#endif
