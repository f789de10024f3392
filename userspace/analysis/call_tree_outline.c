/* Cuts a call tree down to what a reader takes in at a glance. */
#include <math.h>

#include "analysis/call_tree.h"

#define LEAST_SHARE 0.01
#define RAISE 1.2

struct outline {
	const struct pts_call_tree *tree;
	unsigned costs;
	double least_share;
};

static bool is_shown(const struct outline *outline, int index)
{
	const struct pts_call_node *node = &outline->tree->nodes.items[index];

	return (node->is_worst && outline->costs & 1U << PTS_COST_COMPUTE) ||
	       pts_call_tree_share(outline->tree, node->costs, outline->costs) >
		       outline->least_share;
}

/* The only callee that is shown, if the node costs little besides it; else 0. */
static int sole_callee(const struct outline *outline, int index)
{
	const struct pts_call_node *nodes = outline->tree->nodes.items;
	struct pts_cost_spread rest[PTS_COSTS];
	int sole = 0;

	for (int child = index + 1; child < nodes[index].end; child = nodes[child].end) {
		if (!is_shown(outline, child))
			continue;
		if (sole)
			return 0;
		sole = child;
	}
	if (!sole || nodes[index].is_worst != nodes[sole].is_worst)
		return 0;
	for (int i = 0; i < PTS_COSTS; i++) {
		const struct pts_cost_spread *whole = &nodes[index].costs[i];

		rest[i].max = fmax(whole->max - nodes[sole].costs[i].max,
				   whole->mean - nodes[sole].costs[i].mean);
	}
	return pts_call_tree_share(outline->tree, rest, outline->costs) <= outline->least_share
		       ? sole
		       : 0;
}

static size_t list_rows(const struct outline *outline, struct pts_outline_row *rows)
{
	const struct pts_call_node *nodes = outline->tree->nodes.items;
	size_t count = 0;

	for (int index = 0; index < (int)outline->tree->nodes.count;) {
		struct pts_outline_row row = { index, index };

		if (index && !is_shown(outline, index)) {
			index = nodes[index].end;
			continue;
		}
		for (int callee; (callee = sole_callee(outline, row.node));)
			row.node = callee;
		for (size_t above = count; above-- && !row.depth;)
			if (rows[above].node == nodes[index].parent)
				row.depth = rows[above].depth + 1;
		rows[count++] = row;
		index = row.node + 1;
	}
	return count;
}

size_t pts_call_tree_outline(const struct pts_call_tree *tree, unsigned costs, size_t limit,
			     struct pts_outline_row *rows)
{
	struct outline outline = { tree, costs, limit ? LEAST_SHARE : 0 };
	size_t count = list_rows(&outline, rows);

	while (limit && count > limit && outline.least_share < 1) {
		outline.least_share *= RAISE;
		count = list_rows(&outline, rows);
	}
	return limit && count > limit ? limit : count;
}
