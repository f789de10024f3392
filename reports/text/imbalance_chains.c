#include "reports/text/imbalance_chains.h"

#include <stdlib.h>
#include <string.h>

#include "merge/numbers.h"
#include "reports/escape.h"

static const char *without_outer_scope(const char *name)
{
	const char *scope = strstr(name, "::");

	return scope && strstr(scope + 2, "::") && name + strcspn(name, "<(") > scope ? scope + 2
										      : name;
}

/* Of a row's functions; the root is named only where it stands alone. */
static int first_depth(const struct pts_call_tree *tree, const struct pts_outline_row *row)
{
	return tree->nodes.items[row->first].depth + (!row->first && row->node);
}

struct elision {
	bool is_terse;	 /* Names lose their outer namespace. */
	int from, until; /* The depths whose functions give way to dots. */
};

/* NULL without memory. */
static char *chain_text(const struct pts_call_tree *tree, const struct pts_outline_row *row,
			struct elision elision)
{
	const struct pts_call_node *nodes = tree->nodes.items;
	int top = first_depth(tree, row);
	char *text = sqlite3_mprintf("%s", "");

	for (int at = row->node; text && at >= 0 && nodes[at].depth >= top; at = nodes[at].parent) {
		const char *name = nodes[at].function;
		int depth = nodes[at].depth;

		if (depth < elision.from || depth >= elision.until)
			text = sqlite3_mprintf("%s%s%z",
					       elision.is_terse ? without_outer_scope(name) : name,
					       at == row->node ? "" : " > ", text);
		else if (depth == elision.from)
			text = sqlite3_mprintf("... > %z", text);
	}
	char *safe = text ? pts_escape_terminal(text, strlen(text)) : NULL;

	sqlite3_free(text);
	return safe;
}

/* Many lines end in the same MPI function: its caller tells them apart. */
static char *call_text(const struct pts_call_tree *tree, int node)
{
	const char *caller = tree->nodes.items[tree->nodes.items[node].parent].function;

	for (const char *scope; (scope = strstr(caller, "::"));)
		caller = scope + 2;
	char *text = sqlite3_mprintf("%s > %s", caller, tree->nodes.items[node].function);
	char *safe = text ? pts_escape_terminal(text, strlen(text)) : NULL;

	sqlite3_free(text);
	return safe;
}

char *pts_chain_fit(const struct pts_call_tree *tree, const struct pts_outline_row *row,
		    size_t width, bool is_terse)
{
	int top = first_depth(tree, row), bottom = tree->nodes.items[row->node].depth;
	bool is_call = bottom > top && !strncmp(tree->nodes.items[row->node].function, "MPI_", 4);
	char *text = NULL;

	for (int until = top + 1; until <= (is_call ? pts_max(bottom - 1, top + 1) : bottom + 1);
	     until++) {
		struct elision elision = { is_terse, top + 1, until };

		if (until > bottom)
			elision = (struct elision){ is_terse, top, bottom };
		free(text);
		text = chain_text(tree, row, elision);
		if (!text || pts_escape_width(text) <= width)
			return text;
	}
	free(text);
	text = is_call ? call_text(tree, row->node)
		       : chain_text(tree, row, (struct elision){ is_terse, -1, bottom });
	if (text)
		pts_escape_shorten(text, width);
	return text;
}

bool pts_chains_share_scope(const struct pts_call_tree *tree, const struct pts_outline_row *rows,
			    size_t count)
{
	const char *known = NULL;

	for (size_t i = 0; i < count; i++) {
		const char *name = tree->nodes.items[rows[i].node].function;
		size_t length = (size_t)(without_outer_scope(name) - name);

		if (length && known && strncmp(name, known, length) != 0)
			return false;
		known = length ? name : known;
	}
	return true;
}
