/* A message belongs to the region that its sender was in, as it does in the table pairs. */
#ifndef PTS_MERGE_MESSAGE_MASK_H
#define PTS_MERGE_MESSAGE_MASK_H

#include "merge/mask.h"
#include "merge/matching.h"

/* True if no region is chosen. */
static inline bool pts_message_is_in_region(const struct pts_model *model,
					    const struct pts_message *message)
{
	const struct pts_rank *src = model->region ? pts_model_rank(model, message->src) : NULL;

	return !src || pts_mask_has_call(src->region, (struct pts_span){ message->send.start_ns,
									 message->send.end_ns });
}

#endif
