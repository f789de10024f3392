/*
 * What code a process had mapped, and when. Samples are unwound some time after they were taken,
 * and by then another library may have taken the place of the one that ran.
 */
#ifndef PTS_AGENT_ADDRESS_SPACE_H
#define PTS_AGENT_ADDRESS_SPACE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct pts_object;

struct pts_mapping {
	uint64_t start, end, file_offset;
	int64_t since, until;
	struct pts_object *object; /* NULL for memory that is in no file. */
};

/* All zeros is an empty one. Changes come in order of time, and give false without memory. */
struct pts_address_space {
	PTS_ARRAY(struct pts_mapping) live; /* By address, none overlapping. */
	PTS_ARRAY(struct pts_mapping) past;
};

/* Takes the place of whatever it overlaps, from mapping.since on. */
bool pts_address_space_map(struct pts_address_space *space, struct pts_mapping mapping);
bool pts_address_space_clear(struct pts_address_space *space, int64_t time);
/* child must be empty. */
bool pts_address_space_inherit(struct pts_address_space *child,
			       const struct pts_address_space *parent);
/* Valid until the next change. NULL if nothing was mapped there. */
const struct pts_mapping *pts_address_space_find(const struct pts_address_space *space,
						 uint64_t address, int64_t time);
void pts_address_space_forget_before(struct pts_address_space *space, int64_t time);
void pts_address_space_release(struct pts_address_space *space);

#endif
