/* Finds the worst path, and keeps the paths that matter. */
#include <math.h>
#include <string.h>

#include "analysis/call_paths.h"
#include "base/cleanup.h"

#define ALL_COSTS ((1U << PTS_COSTS) - 1)
#define LEAST_SHARE 0.0005
/* Of the longest computation. Less is not called an imbalance. */
#define LEAST_IMBALANCE 0.02
/* The worst path ends where no callee has this share of its caller's fault. */
#define LEAST_PART 0.25

struct candidate {
	int path;
	double share;
};

/* Parallel to the paths. */
struct standing {
	double fault, fault_below;
	int worst_child;
	bool is_worst;
	int first_child, next_sibling; /* Among those kept; 0 for none. */
};

struct pruning {
	const struct pts_call_paths *paths;
	const struct pts_cost_spread *costs;
	struct standing *standings;
	struct pts_call_tree *tree;
	double odds_s; /* The time of a sample, by the logarithm of the number of ranks. */
};

static const struct pts_cost_spread *costs_of(const struct pruning *pruning, int path)
{
	return &pruning->costs[(size_t)path * PTS_COSTS];
}

double pts_call_tree_share(const struct pts_call_tree *tree,
			   const struct pts_cost_spread costs[PTS_COSTS], unsigned chosen)
{
	double share = 0;

	/* fmax() passes over what was not measured, and over 0 / 0. */
	for (int i = 0; i < PTS_COSTS; i++)
		if (chosen & 1U << i)
			share = fmax(share,
				     costs[i].max / (i == PTS_COST_H
							     ? tree->nodes.items->costs[i].max
							     : tree->longest_s));
	return share;
}

/*
 * Of the maximum over the mean, less what chance gives the highest of so many counts of samples:
 * Bernstein's bound for a Poisson variable, at a probability of one in that many.
 */
static double excess(const struct pruning *pruning, int path)
{
	const struct pts_cost_spread *compute = &costs_of(pruning, path)[PTS_COST_COMPUTE];
	double odds_s = pruning->odds_s;

	return fmax(compute->max - compute->mean - sqrt(2 * odds_s * compute->mean) - odds_s / 3,
		    0);
}

static double mean_time(const struct pruning *pruning, int path)
{
	const struct pts_cost_spread *costs = costs_of(pruning, path);

	return fmax(costs[PTS_COST_COMPUTE].mean, 0) + fmax(costs[PTS_COST_COMMUNICATION].mean, 0) +
	       fmax(costs[PTS_COST_WAIT].mean, 0);
}

/*
 * Gives the end of the path. Ranks that are slow in turn even out in the common caller, so a
 * caller's fault is at least the sum of its callees'.
 */
static int follow(struct pruning *pruning, double (*fault)(const struct pruning *pruning, int path))
{
	struct standing *standings = pruning->standings;
	size_t count = pruning->paths->paths.count;
	int end = PTS_ROOT_PATH;

	memset(standings, 0, count * sizeof(*standings));
	for (int i = (int)count - 1; i >= 0; i--) {
		standings[i].fault = fmax(fault(pruning, i), standings[i].fault_below);
		if (i == PTS_ROOT_PATH)
			break;
		struct standing *parent = &standings[pruning->paths->paths.items[i].parent];

		parent->fault_below += standings[i].fault;
		if (!parent->worst_child ||
		    standings[i].fault >= standings[parent->worst_child].fault)
			parent->worst_child = i;
	}
	for (;; end = standings[end].worst_child) {
		int next = standings[end].worst_child;

		standings[end].is_worst = true;
		if (!next || standings[next].fault <= LEAST_PART * standings[end].fault)
			return end;
	}
}

/* On a tie callers come first, so that none is dropped before its callee. */
static int by_share(const void *a, const void *b)
{
	const struct candidate *first = a, *second = b;

	if (first->share != second->share)
		return first->share > second->share ? -1 : 1;
	return first->path - second->path;
}

static bool link_kept(struct pruning *pruning)
{
	const struct pts_call_path *paths = pruning->paths->paths.items;
	PTS_AUTO(memory)
	struct candidate *candidates = calloc(pruning->paths->paths.count, sizeof(*candidates));
	size_t count = 0;

	if (!candidates)
		return false;
	for (int i = PTS_ROOT_PATH + 1; i < (int)pruning->paths->paths.count; i++) {
		double share = pruning->standings[i].is_worst
				       ? INFINITY
				       : pts_call_tree_share(pruning->tree, costs_of(pruning, i),
							     ALL_COSTS);

		if (share >= LEAST_SHARE)
			candidates[count++] = (struct candidate){ i, share };
	}
	qsort(candidates, count, sizeof(*candidates), by_share);
	for (size_t i = count < PTS_MOST_CALL_NODES ? count : PTS_MOST_CALL_NODES - 1; i--;) {
		int path = candidates[i].path;
		struct standing *parent = &pruning->standings[paths[path].parent];

		pruning->standings[path].next_sibling = parent->first_child;
		parent->first_child = path;
	}
	return true;
}

static bool add_node(struct pruning *pruning, int path, int parent)
{
	const struct pts_call_path *source = &pruning->paths->paths.items[path];
	struct pts_call_node *node = PTS_PUSH(&pruning->tree->nodes);

	if (!node)
		return false;
	*node = (struct pts_call_node){ strdup(source->function), parent, .depth = source->depth };
	memcpy(node->costs, costs_of(pruning, path), sizeof(node->costs));
	node->is_worst = pruning->standings[path].is_worst;
	return node->function;
}

/* The root is there already. */
static bool add_kept(struct pruning *pruning)
{
	struct pts_call_tree *tree = pruning->tree;
	int path = PTS_ROOT_PATH, node = 0;

	while (node >= 0) {
		struct standing *standing = &pruning->standings[path];
		int next = standing->first_child;

		if (!next) {
			tree->nodes.items[node].end = (int)tree->nodes.count;
			node = tree->nodes.items[node].parent;
			path = pruning->paths->paths.items[path].parent;
			continue;
		}
		standing->first_child = pruning->standings[next].next_sibling;
		if (!add_node(pruning, next, node))
			return false;
		node = (int)tree->nodes.count - 1;
		path = next;
	}
	return true;
}

static double sample_s(const struct pts_call_paths *paths)
{
	double seconds = 0, samples = 0;

	PTS_EACH(time, &paths->times) {
		seconds += time->seconds;
		samples += time->samples;
	}
	return samples > 0 ? seconds / samples : 0;
}

int pts_call_tree_prune(const struct pts_call_paths *paths, const struct pts_cost_spread *costs,
			struct pts_call_tree *tree, struct pts_err *err)
{
	PTS_AUTO(memory)
	struct standing *standings = calloc(paths->paths.count, sizeof(*standings));
	struct pruning pruning = { paths, costs, standings, tree,
				   sample_s(paths) * log((double)paths->ranks.count) };

	if (!standings)
		return pts_fail_memory(err);
	tree->is_imbalanced =
		excess(&pruning, follow(&pruning, excess)) >
		LEAST_IMBALANCE * costs_of(&pruning, PTS_ROOT_PATH)[PTS_COST_COMPUTE].max;
	if (!tree->is_imbalanced)
		follow(&pruning, mean_time);
	if (!add_node(&pruning, PTS_ROOT_PATH, -1) || !link_kept(&pruning) || !add_kept(&pruning))
		return pts_fail_memory(err);
	return 0;
}

char *pts_call_tree_stack(const struct pts_call_tree *tree, int node)
{
	const struct pts_call_node *nodes = tree->nodes.items;
	size_t size = 0;

	for (int at = node; at > 0; at = nodes[at].parent)
		size += strlen(nodes[at].function) + 1;
	char *text = calloc(size + 1, 1);

	for (int at = node; text && at > 0; at = nodes[at].parent) {
		size_t length = strlen(nodes[at].function);

		text[--size] = at == node ? '\0' : ';';
		size -= length;
		memcpy(text + size, nodes[at].function, length);
	}
	return text;
}

void pts_call_tree_release(struct pts_call_tree *tree)
{
	PTS_EACH(node, &tree->nodes)
		free(node->function);
	free(tree->nodes.items);
}
