/* The frames of the node logs. A long run has any number, so only some pages of them are held. */
#ifndef PTS_MERGE_FRAME_PAGES_H
#define PTS_MERGE_FRAME_PAGES_H

#include "merge/stacks.h"

struct pts_held_frame {
	int64_t id, caller, object, address, flags;
	struct pts_stack stack; /* Its path is NULL until a sample needs it. */
};

/* It starts with namer set, and the rest zero. */
struct pts_frame_pages {
	struct pts_namer *namer;
	struct pts_table nodes; /* Those in use, by address. */
	const struct pts_node *node;
	struct pts_node_frames *current;
	size_t held;
};

void pts_frame_pages_release(struct pts_frame_pages *frames);
/* Chooses the node that the rest speak of. Frames that were found earlier may go. */
PTS_MUST_CHECK int pts_frame_pages_turn_to(struct pts_frame_pages *frames,
					   const struct pts_node *node, struct pts_err *err);
/* *out is NULL for an id that the log does not define. */
PTS_MUST_CHECK int pts_frame_pages_find(struct pts_frame_pages *frames, int64_t id,
					struct pts_held_frame **out, struct pts_err *err);
/* NULL for such an id. */
const struct pts_function *pts_frame_pages_kernel_symbol(const struct pts_frame_pages *frames,
							 int64_t id);

#endif
