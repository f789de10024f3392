/* A walk up a copied stack: the registers of one frame, and the step to its caller's. */
#ifndef PTS_SYMBOLIZER_WALK_H
#define PTS_SYMBOLIZER_WALK_H

#include "symbolizer/frame_rules.h"
#include "symbolizer/unwind.h"

/* Copy it to try a path and come back. The masks have a bit per register. */
struct pts_walk {
	const struct pts_snapshot *snapshot;
	size_t piece; /* The one last read. */
	uint64_t value[PTS_REG_COUNT];
	/* value is where it was saved. It is read on demand, as the copy may lack that place. */
	uint32_t saved;
	uint32_t doubtful; /* Code without unwind information may have changed it. */
	uint32_t doubtful_used;
	bool interrupted; /* The frame stopped at its pc, and not in a call before it. */
	uint64_t missing; /* What the failed step could not read, or 0. */
};

/* Reads a word. Leaves missing alone. */
bool pts_walk_peek(struct pts_walk *walk, uint64_t address, uint64_t *out);
/* These set missing if they fail for lack of a word. */
bool pts_walk_read(struct pts_walk *walk, uint64_t address, uint64_t *out);
bool pts_walk_register(struct pts_walk *walk, uint64_t number, uint64_t *out);
/* For rules of the kinds OFFSETS, CLONE, GENERAL and SIGNAL. Leaves sp and pc read. */
bool pts_walk_step(struct pts_walk *walk, const struct pts_frame_rule *rule);

#endif
