/* The call tree, with each function's maximum, mean and minimum over ranks. */
#include <inttypes.h>
#include <math.h>

#include "reports/examined.h"
#include "reports/prose.h"
#include "reports/text/imbalance_chains.h"

enum {
	USUAL_ROWS = 20,
	INDENT = 2,
	NARROWEST_NAME = 16,
	/* From this width one tree has room for all four costs. */
	WIDE = 150
};

#define BIT(cost) (1U << (cost))

static const char *const titles[PTS_COSTS] = { "computation", "communication", "waiting", "h" };

struct layout {
	const struct pts_scope *scope;
	const struct pts_call_tree *tree;
	unsigned costs;
	int figure_width, rank_width;
	bool is_terse;
};

/* Bytes get a single letter for their unit, to be as narrow as seconds. */
static struct pts_figure figure_of(enum pts_cost cost, double value)
{
	static const char units[] = "KMGTPE";
	int unit = -1;

	if (isnan(value))
		return PTS_FIGURE("n/a");
	if (!value)
		return PTS_FIGURE("-");
	if (cost != PTS_COST_H)
		return PTS_FIGURE("%.*f",
				  value < 9.9995   ? 3
				  : value < 99.995 ? 2
						   : value < 999.95,
				  value);
	for (; value >= 999.5 && units[unit + 1]; unit++)
		value /= 1024;
	if (unit < 0)
		return PTS_FIGURE("%.0f", value);
	return PTS_FIGURE("%.*f%c", value < 9.995 ? 2 : value < 99.95, value, units[unit]);
}

static int group_width(const struct layout *layout, enum pts_cost cost)
{
	if (!layout->scope->several)
		return (int)pts_max((int64_t)strlen(titles[cost]), layout->figure_width);
	return 3 * layout->figure_width + layout->rank_width + 3;
}

static int print_group(const struct layout *layout, enum pts_cost cost, const char *max,
		       const char *rank, const char *mean, const char *min)
{
	FILE *out = layout->scope->request->out;
	int width = layout->figure_width;

	if (!layout->scope->several)
		return fprintf(out, "%*s  ", group_width(layout, cost), max);
	return fprintf(out, "%*s %-*s %*s %*s  ", width, max, layout->rank_width, rank, width, mean,
		       width, min);
}

static void print_titles(const struct layout *layout)
{
	FILE *out = layout->scope->request->out;
	int owed = 0;

	for (int i = 0; layout->scope->several && i < PTS_COSTS; i++)
		if (layout->costs & BIT(i)) {
			int width = group_width(layout, i), length = (int)strlen(titles[i]);
			int before = (width - length) / 2;

			fprintf(out, "%*s%s", owed + before, "", titles[i]);
			owed = width - before - length + 2;
		}
	if (owed)
		fputc('\n', out);
	for (int i = 0; i < PTS_COSTS; i++)
		if (layout->costs & BIT(i))
			print_group(layout, i, layout->scope->several ? "max" : titles[i], "rank",
				    "mean", "min");
	fputs("  function\n", out);
}

static int print_row(const struct layout *layout, const struct pts_outline_row *row,
		     struct pts_err *err)
{
	const struct pts_call_node *node = &layout->tree->nodes.items[row->node];
	int room = layout->scope->request->width - 2;

	for (int i = 0; i < PTS_COSTS; i++) {
		const struct pts_cost_spread *cost = &node->costs[i];

		if (layout->costs & BIT(i))
			room -= print_group(
				layout, i, figure_of(i, cost->max).text,
				cost->max > cost->min
					? PTS_FIGURE("(%" PRId64 ")", cost->max_rank).text
					: "",
				figure_of(i, cost->mean).text, figure_of(i, cost->min).text);
	}
	int indent =
		(int)pts_clamp((int64_t)INDENT * row->depth, 0, pts_max(room - NARROWEST_NAME, 0));
	PTS_AUTO(memory)
	char *name =
		pts_chain_fit(layout->tree, row, (size_t)pts_max(room - indent, NARROWEST_NAME),
			      layout->is_terse);

	if (!name)
		return pts_fail_memory(err);
	fprintf(layout->scope->request->out, "%c %*s%s\n", node->is_worst ? '*' : ' ', indent, "",
		name);
	return 0;
}

static int print_tree(const struct pts_scope *scope, const struct pts_call_tree *tree,
		      unsigned costs, struct pts_err *err)
{
	int64_t last_rank = scope->ranks.numbers.items[scope->ranks.numbers.count - 1];
	struct layout layout = {
		scope, tree, costs,
		(int)pts_max(5, (int64_t)strlen(figure_of(PTS_COST_WAIT, tree->longest_s).text)),
		(int)pts_max(4, (int64_t)strlen(PTS_FIGURE("(%" PRId64 ")", last_rank).text))
	};
	PTS_AUTO(memory) struct pts_outline_row *rows = calloc(tree->nodes.count, sizeof(*rows));
	long limit = scope->request->limit;
	int rc = 0;

	if (!rows)
		return pts_fail_memory(err);
	size_t count =
		pts_call_tree_outline(tree, costs, limit < 0 ? USUAL_ROWS : (size_t)limit, rows);

	layout.is_terse = scope->request->width < WIDE && pts_chains_share_scope(tree, rows, count);
	print_titles(&layout);
	for (size_t i = 0; !rc && i < count; i++)
		rc = print_row(&layout, &rows[i], err);
	pts_prose_gap(scope->request);
	return rc;
}

static void tell_worst_path(const struct pts_scope *scope, const struct pts_call_tree *tree)
{
	const struct pts_call_node *end = tree->nodes.items;

	PTS_EACH(node, &tree->nodes)
		end = node->is_worst ? node : end;
	const struct pts_cost_spread *cost = &end->costs[PTS_COST_COMPUTE];

	if (tree->is_imbalanced)
		pts_prose(scope->request, "* ",
			  "The worst path: rank %" PRId64
			  " computes for %s in %s%s%s, %s more than the mean.",
			  cost->max_rank, pts_figure_duration(cost->max).text,
			  end->depth ? end->function : "all", end->depth > 1 ? " under " : "",
			  end->depth > 1 ? tree->nodes.items[end->parent].function : "",
			  pts_figure_duration(cost->max - cost->mean).text);
	else
		pts_prose(scope->request, "* ", "The path with the most time.%s",
			  scope->several && !isnan(cost->mean)
				  ? " No function's imbalance stands out from the sampling error."
				  : "");
	pts_prose_gap(scope->request);
}

static int print_trees(const struct pts_scope *scope, const struct pts_call_tree *tree,
		       struct pts_err *err)
{
	const unsigned traffic = BIT(PTS_COST_COMMUNICATION) | BIT(PTS_COST_H);
	bool has_mpi = !isnan(tree->nodes.items->costs[PTS_COST_H].mean);
	bool is_split = has_mpi && scope->several && scope->request->width < WIDE;
	unsigned costs = BIT(PTS_COST_COMPUTE);

	if (has_mpi)
		costs |= BIT(PTS_COST_WAIT) | (is_split ? 0 : traffic);
	int rc = print_tree(scope, tree, costs, err);

	if (rc)
		return rc;
	tell_worst_path(scope, tree);
	rc = is_split ? print_tree(scope, tree, traffic, err) : 0;
	pts_prose(scope->request, "",
		  "Seconds, callees included. Computation is time on the CPU outside MPI.%s "
		  "\"a > b\" is b, called by an a that does little else. --limit 0 shows more.",
		  has_mpi ? " Communication is time in MPI less waiting, and h the larger of a "
			    "rank's "
			    "bytes in and out; samples share both among the paths to a call."
			  : "");
	return rc;
}

static int add_node(struct pts_sheet *sheet, const struct pts_call_tree *tree, int index,
		    struct pts_err *err)
{
	const struct pts_call_node *node = &tree->nodes.items[index];
	PTS_AUTO(memory) char *stack = pts_call_tree_stack(tree, index);
	struct pts_cell cells[6 + 5 * PTS_COSTS] = {
		pts_cell_integer(index),
		index ? pts_cell_integer(node->parent) : pts_cell_null(),
		pts_cell_integer(node->depth),
		pts_cell_text(node->function),
		pts_cell_text(stack),
		pts_cell_integer(node->is_worst),
	};

	for (size_t i = 0; i < PTS_COSTS; i++) {
		const struct pts_cost_spread *cost = &node->costs[i];
		const struct pts_cell figures[] = {
			pts_cell_real(cost->mean),	  pts_cell_real(cost->min),
			pts_cell_integer(cost->min_rank), pts_cell_real(cost->max),
			pts_cell_integer(cost->max_rank),
		};

		if (!isnan(cost->mean))
			memcpy(&cells[6 + 5 * i], figures, sizeof(figures));
	}
	return stack ? pts_sheet_add(sheet, cells, err) : pts_fail_memory(err);
}

static int write_nodes(const struct pts_scope *scope, const struct pts_call_tree *tree,
		       struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ "node" },
		{ "parent" },
		{ "depth" },
		{ "function" },
		{ "stack" },
		{ "worst" },
		PTS_SPREAD_FIELDS("compute", NULL, PTS_STYLE_PLAIN, false),
		PTS_SPREAD_FIELDS("communication", NULL, PTS_STYLE_PLAIN, false),
		PTS_SPREAD_FIELDS("wait", NULL, PTS_STYLE_PLAIN, false),
		{ "h_mean_bytes" },
		{ "h_min_bytes" },
		{ "h_min_rank" },
		{ "h_max_bytes" },
		{ "h_max_rank" },
	};
	const struct pts_request *request = scope->request;
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	long limit = pts_scope_limit(scope, 0), count = (long)tree->nodes.count;
	int rc = pts_sheet_open(request->out, request->format, 0, fields, PTS_COUNT(fields), &sheet,
				err);

	for (int i = 0; !rc && i < count && i < limit; i++)
		rc = add_node(sheet, tree, i, err);
	rc = rc ?: pts_sheet_finish(sheet, err);
	if (!rc)
		pts_prose_omitted(request, limit, count, "nodes");
	return rc;
}

static void tell_of_waiting(const struct pts_scope *scope, const struct pts_call_tree *tree)
{
	const char *lack = pts_waits_lack(scope->db);
	double examined = pts_waits_examined(scope->db);

	if (lack) {
		pts_prose(scope->request, "", "Waiting is n/a: %s.", lack);
		return;
	}
	if (examined < PTS_ALL_EXAMINED)
		pts_prose(scope->request, "", "Waiting is an estimate from %s of the time in MPI.",
			  pts_traced_percent(examined).text);
	if (tree->unresolved_s > (1 - PTS_ALL_EXAMINED) * tree->longest_s)
		pts_prose(scope->request, "",
			  "Of the mean communication, %s may be waiting: those calls or their "
			  "partners "
			  "were not traced.",
			  pts_figure_duration(tree->unresolved_s).text);
}

static int show(const struct pts_scope *scope, struct pts_err *err)
{
	__attribute__((cleanup(pts_call_tree_release))) struct pts_call_tree tree = { 0 };
	int rc = pts_call_tree_build(scope->db, scope->ranks.numbers.items,
				     scope->ranks.numbers.count, &tree, err);

	if (rc)
		return rc;
	pts_prose_heading(scope, "Imbalance");
	if (!scope->is_text)
		rc = write_nodes(scope, &tree, err);
	else if (tree.nodes.count)
		rc = print_trees(scope, &tree, err);
	if (!rc && tree.nodes.count)
		tell_of_waiting(scope, &tree);
	return rc ?: pts_prose_samples(scope, err);
}

int pts_view_imbalance(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show, err);
}
