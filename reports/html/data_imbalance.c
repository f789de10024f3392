/* The call tree with its spread over ranks, and which of its nodes each level of detail draws. */
#include "analysis/call_tree.h"
#include "reports/html/page.h"

#define SPREAD(cost) " " cost "_mean " cost "_min " cost "_min_rank " cost "_max " cost "_max_rank"

enum {
	OWN_COLUMNS = 3,
	SPREAD_COLUMNS = 5
};

static void add_node(struct pts_block *block, const struct pts_call_node *node)
{
	struct pts_cell cells[OWN_COLUMNS + SPREAD_COLUMNS * PTS_COSTS] = {
		pts_cell_text(node->function),
		pts_cell_integer(node->parent),
		pts_cell_integer(node->is_worst),
	};
	struct pts_cell *cell = cells + OWN_COLUMNS;

	for (const struct pts_cost_spread *cost = node->costs; cost < node->costs + PTS_COSTS;
	     cost++) {
		*cell++ = pts_cell_real(cost->mean);
		*cell++ = pts_cell_real(cost->min);
		*cell++ = pts_cell_integer(cost->min_rank);
		*cell++ = pts_cell_real(cost->max);
		*cell++ = pts_cell_integer(cost->max_rank);
	}
	pts_block_add(block, cells);
}

static int write_nodes(struct pts_page *page, const struct pts_call_tree *tree, struct pts_err *err)
{
	static const char columns[] = "function parent worst" SPREAD("compute")
		SPREAD("communication") SPREAD("wait") SPREAD("h");
	PTS_AUTO(block)
	struct pts_block *block = pts_block_create("call_nodes", 400 * PTS_KB, columns);

	PTS_EACH(node, &tree->nodes)
		add_node(block, node);
	return pts_block_write(block, &page->document, err);
}

static int write_outlines(struct pts_page *page, const struct pts_call_tree *tree,
			  struct pts_err *err)
{
	static const size_t limits[] = { 12, 0 };
	PTS_AUTO(memory)
	struct pts_outline_row *rows = calloc(tree->nodes.count + 1, sizeof(*rows));
	PTS_AUTO(block)
	struct pts_block *block =
		pts_block_create("call_outlines", 80 * PTS_KB, "is_full cost first node");

	if (!rows)
		return pts_fail_memory(err);
	for (size_t level = 0; tree->nodes.count && level < PTS_COUNT(limits); level++) {
		for (unsigned cost = 0; cost < PTS_COSTS; cost++) {
			size_t count = pts_call_tree_outline(tree, 1U << cost, limits[level], rows);

			for (const struct pts_outline_row *row = rows; row < rows + count; row++)
				PTS_BLOCK_ADD(block, pts_cell_integer(!limits[level]),
					      pts_cell_integer(cost), pts_cell_integer(row->first),
					      pts_cell_integer(row->node));
		}
	}
	return pts_block_write(block, &page->document, err);
}

int pts_page_write_imbalance(struct pts_page *page, struct pts_err *err)
{
	__attribute__((cleanup(pts_call_tree_release))) struct pts_call_tree tree = { 0 };
	const struct pts_scope *scope = page->scope;
	int rc = pts_call_tree_build(scope->db, scope->ranks.numbers.items,
				     scope->ranks.numbers.count, &tree, err);
	PTS_AUTO(block)
	struct pts_block *block =
		pts_block_create("call_tree", PTS_KB, "is_imbalanced longest_s unresolved_s");

	PTS_BLOCK_ADD(block, pts_cell_integer(tree.is_imbalanced), pts_cell_real(tree.longest_s),
		      pts_cell_real(tree.unresolved_s));
	rc = rc ?: pts_block_write(block, &page->document, err);
	rc = rc ?: write_nodes(page, &tree, err);
	return rc ?: write_outlines(page, &tree, err);
}
