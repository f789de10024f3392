/* The call tree of a job, with how each function's costs are spread over ranks. */
#ifndef PTS_ANALYSIS_CALL_TREE_H
#define PTS_ANALYSIS_CALL_TREE_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

#define PTS_MOST_CALL_NODES 2000

/* Seconds, but for h, which is the larger of the bytes that a rank sent and that it received. */
enum pts_cost {
	PTS_COST_COMPUTE,
	PTS_COST_COMMUNICATION,
	PTS_COST_WAIT,
	PTS_COST_H,
	PTS_COSTS
};

/* A rank that never gets there counts as 0, and a tie goes to the lower rank. */
struct pts_cost_spread {
	double mean, min, max; /* NAN if it was not measured. */
	int64_t min_rank, max_rank;
};

/* A function under its callers. Its costs include those of what it calls. */
struct pts_call_node {
	char *function;
	int parent; /* -1 for the root. */
	int end;    /* The index after its last descendant. */
	int depth;
	bool is_worst; /* On the worst path. */
	struct pts_cost_spread costs[PTS_COSTS];
};

/* All zeros is an empty one. */
struct pts_call_tree {
	/* Each is followed by its descendants. Those that cost next to nothing are left out. */
	PTS_ARRAY(struct pts_call_node) nodes;
	/* The worst path leads to the greatest imbalance, or if there is none, to the most time. */
	bool is_imbalanced;
	double longest_s;    /* The most time of any rank, of all three kinds together. */
	double unresolved_s; /* The mean part of communication that may have been waiting. */
};

/* From the tables of a profile. ranks ascend; NULL is all. Release the tree even on failure. */
PTS_MUST_CHECK int pts_call_tree_build(sqlite3 *db, const int64_t *ranks, size_t count,
				       struct pts_call_tree *tree, struct pts_err *err);
void pts_call_tree_release(struct pts_call_tree *tree);

/* A node, with the chain of callers from first on that do little but call it. */
struct pts_outline_row {
	int first, node;
	int depth; /* Among the rows. */
};

/*
 * The nodes that matter most for the costs whose bits are set, in at most limit rows, or for 0 in
 * as many as it takes. rows has room for a row for each node. Returns their number.
 */
size_t pts_call_tree_outline(const struct pts_call_tree *tree, unsigned costs, size_t limit,
			     struct pts_outline_row *rows);

/* How much the node matters for those costs: the greatest share of the root's that any has. */
double pts_call_tree_share(const struct pts_call_tree *tree,
			   const struct pts_cost_spread costs[PTS_COSTS], unsigned chosen);

/* Its callers below the root and itself, joined by ";". The caller frees it. NULL without memory.
 */
char *pts_call_tree_stack(const struct pts_call_tree *tree, int node);

#endif
