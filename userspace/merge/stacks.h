/* Turns the frames of the logs into stacks of functions. */
#ifndef PTS_MERGE_STACKS_H
#define PTS_MERGE_STACKS_H

#include "merge/namer.h"

struct pts_stack_names;

/* A function with its callers. There is one copy of each: they compare by address. */
struct pts_path {
	const struct pts_path *caller; /* NULL for the outermost. */
	const struct pts_function *function;
	size_t depth; /* 1 for the outermost. */
};

struct pts_stack {
	const struct pts_path *path;
	const char *file; /* Where the innermost function was, or was called if it is MPI's. */
	int line;
	bool whole, guessed;
};

/* For one thread. namer must outlive it. NULL without memory. */
struct pts_stack_names *pts_stacks_create(struct pts_namer *namer);
/* For a further thread, whose paths are then the same copies. first must outlive it. */
struct pts_stack_names *pts_stacks_create_beside(struct pts_stack_names *first);
void pts_stacks_free(struct pts_stack_names *stacks); /* Accepts NULL. */

/* id and site are those of a sample, whose user or kernel stack this is. Label the sites first. */
PTS_MUST_CHECK int pts_stacks_resolve(struct pts_stack_names *stacks, const struct pts_rank *rank,
				      int64_t id, int64_t site, struct pts_stack *out,
				      struct pts_err *err);
/* The names, outermost first, joined by ";". The caller frees it. NULL without memory. */
char *pts_path_text(const struct pts_path *path);

#endif
