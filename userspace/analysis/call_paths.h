/* Every call path of the table stacks as one tree, and each rank's time on them. */
#ifndef PTS_ANALYSIS_CALL_PATHS_H
#define PTS_ANALYSIS_CALL_PATHS_H

#include "analysis/call_tree.h"
#include "base/table.h"

#define PTS_ROOT_PATH 0

struct pts_call_path {
	const char *function;
	int parent, depth; /* A parent's index is lower than its children's. */
	bool is_mpi;
	double sampled_s; /* On all ranks; in the function itself. */
};

struct pts_path_time {
	int32_t path, samples;
	double seconds;
};

struct pts_path_rank {
	int64_t rank;
	size_t first_time, times;
};

/* All zeros is an empty one. */
struct pts_call_paths {
	PTS_ARRAY(struct pts_call_path) paths;
	PTS_ARRAY(struct pts_path_time) times;
	PTS_ARRAY(struct pts_path_rank) ranks;

	struct pts_table indices, mpi_functions;
	struct pts_table parted_names; /* Those that hold a ";", as Rust's "[u8; 4]" does. */
	size_t longest_parted;
	PTS_ARRAY(char) key, last_stack;
	PTS_ARRAY(struct pts_stack_frame {
		size_t end; /* In last_stack. */
		int path;
	})
	last_frames;
};

/* ranks are as for pts_call_tree_build(). */
PTS_MUST_CHECK int pts_call_paths_read(struct pts_call_paths *paths, sqlite3 *db,
				       const int64_t *ranks, size_t count, struct pts_err *err);
/* Finds or adds. Gives the parent if the tree is full, and -1 without memory. */
int pts_call_paths_child(struct pts_call_paths *paths, int parent, const char *function,
			 size_t length);
void pts_call_paths_release(struct pts_call_paths *paths);

/* Fills tree with the paths that matter. costs has PTS_COSTS for each path. */
PTS_MUST_CHECK int pts_call_tree_prune(const struct pts_call_paths *paths,
				       const struct pts_cost_spread *costs,
				       struct pts_call_tree *tree, struct pts_err *err);

#endif
