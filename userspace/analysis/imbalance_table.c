/* The virtual table "imbalance": the call tree of all ranks, worked out when a query asks. */
#include <math.h>

#include "analysis/call_tree.h"
#include "merge/reducers.h"
#include "merge/virtual_table.h"

#define SPREAD(name, unit)                                                                         \
	", " name "_mean" unit " REAL, " name "_min" unit " REAL, " name                           \
	"_min_rank INTEGER, " name "_max" unit " REAL, " name "_max_rank INTEGER"

enum column {
	NODE,
	PARENT,
	DEPTH,
	FUNCTION,
	STACK,
	WORST,
	FIRST_COST
};

struct scan {
	struct pts_call_tree tree;
	int node;
};

static void close_scan(void *data)
{
	struct scan *scan = data;

	pts_call_tree_release(&scan->tree);
	free(scan);
}

static int open_scan(void *db, int64_t node, void **out, struct pts_err *err)
{
	struct scan *scan = calloc(1, sizeof(*scan));

	(void)node;
	if (!scan)
		return pts_fail_memory(err);
	int rc = pts_call_tree_build(db, NULL, 0, &scan->tree, err);

	scan->node = -1;
	if (rc)
		close_scan(scan);
	else
		*out = scan;
	return rc;
}

static int next_node(void *data, struct pts_err *err)
{
	struct scan *scan = data;

	(void)err;
	return (size_t)++scan->node < scan->tree.nodes.count;
}

static void give_cost(const struct pts_call_node *node, size_t column, sqlite3_context *result)
{
	enum {
		FIGURES = 5
	};
	const struct pts_cost_spread *cost = &node->costs[column / FIGURES];
	const double figures[FIGURES] = { cost->mean, cost->min, (double)cost->min_rank, cost->max,
					  (double)cost->max_rank };
	size_t figure = column % FIGURES;

	if (isnan(cost->mean))
		return;
	if (figure && figure % 2 == 0)
		sqlite3_result_int64(result, (int64_t)figures[figure]);
	else
		sqlite3_result_double(result, figures[figure]);
}

static void give_column(void *data, int column, sqlite3_context *result)
{
	const struct scan *scan = data;
	const struct pts_call_node *node = &scan->tree.nodes.items[scan->node];
	const int integers[] = {
		[NODE] = scan->node,
		[PARENT] = node->parent,
		[DEPTH] = node->depth,
		[WORST] = node->is_worst,
	};

	if (column >= FIRST_COST)
		give_cost(node, (size_t)column - FIRST_COST, result);
	else if (column == FUNCTION)
		sqlite3_result_text(result, node->function, -1, SQLITE_TRANSIENT);
	else if (column == STACK)
		sqlite3_result_text(result, pts_call_tree_stack(&scan->tree, scan->node), -1, free);
	else if (integers[column] >= 0)
		sqlite3_result_int(result, integers[column]);
}

int pts_imbalance_table_add(sqlite3 *db, struct pts_err *err)
{
	static const struct pts_virtual_table table = {
		.name = "imbalance",
		.columns = "node INTEGER, parent INTEGER, depth INTEGER, function TEXT, stack TEXT,"
			   " worst INTEGER" SPREAD("compute", "_s") SPREAD("communication", "_s")
				   SPREAD("wait", "_s") SPREAD("h", "_bytes"),
		.open = open_scan,
		.next = next_node,
		.column = give_column,
		.close = close_scan,
	};

	return pts_virtual_table_add(db, &table, db, err);
}
