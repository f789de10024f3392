/* Gives ranks and nodes their masks: what was recorded, and of that what a region has. */
#ifndef PTS_MERGE_MODEL_MASKS_H
#define PTS_MERGE_MODEL_MASKS_H

#include "merge/mask.h"

/* An empty one, which the model owns. NULL without memory. */
struct pts_mask *pts_model_new_mask(struct pts_model *model);
void pts_model_free_masks(struct pts_model *model);

/* A step of pts_model_load(), once the ranks are numbered. */
PTS_MUST_CHECK int pts_model_read_pauses(struct pts_model *model, struct pts_err *err);
/* Gives each node the time that any of its ranks has. */
PTS_MUST_CHECK int pts_model_mask_nodes(struct pts_model *model, struct pts_err *err);

/*
 * Narrows the masks to the visits of a region or a probed function, and notes what a reader must
 * know of them. name must outlive the model. -ESRCH if no visit lies in the window.
 */
PTS_MUST_CHECK int pts_model_choose_region(struct pts_model *model, const char *name,
					   struct pts_span window, struct pts_err *err);

/* Masks on their way to being joined. All zeros is the start. */
struct pts_mask_union {
	struct pts_mask mask;
	const struct pts_mask *latest;
	size_t settled;
	bool is_all; /* One of them was NULL. */
};

/* False without memory. Settle all->mask after the last. */
bool pts_mask_union_add(struct pts_mask_union *all, const struct pts_mask *mask);

#endif
