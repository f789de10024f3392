/* The name of a line in the call tree: "main > run > step". */
#ifndef PTS_REPORTS_TEXT_IMBALANCE_CHAINS_H
#define PTS_REPORTS_TEXT_IMBALANCE_CHAINS_H

#include "analysis/call_tree.h"

/*
 * Safe for a terminal. To fit, it gives up the callers in the middle, then the first, and at last
 * the middle of the name. is_terse leaves out the outer namespace. The caller frees it.
 */
char *pts_chain_fit(const struct pts_call_tree *tree, const struct pts_outline_row *row,
		    size_t width, bool is_terse);
/* The rows have at most one outer namespace, which then tells nothing. */
bool pts_chains_share_scope(const struct pts_call_tree *tree, const struct pts_outline_row *rows,
			    size_t count);

#endif
