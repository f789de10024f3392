#include "agent/address_space.h"

#include <stdlib.h>
#include <string.h>

static size_t first_ending_after(const struct pts_address_space *space, uint64_t address)
{
	size_t low = 0, high = space->live.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (space->live.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool retire(struct pts_address_space *space, size_t first, size_t end, int64_t time)
{
	struct pts_mapping *past = PTS_EXTEND(&space->past, end - first);

	if (!past)
		return false;
	for (size_t i = first; i < end; i++, past++) {
		*past = space->live.items[i];
		past->until = time;
	}
	return true;
}

bool pts_address_space_map(struct pts_address_space *space, struct pts_mapping mapping)
{
	size_t first = first_ending_after(space, mapping.start), end = first;
	size_t count = space->live.count, added = 0;
	struct pts_mapping replacement[3]; /* With what is left on either side. */

	while (end < count && space->live.items[end].start < mapping.end)
		end++;
	if (end > first && space->live.items[first].start < mapping.start) {
		replacement[added] = space->live.items[first];
		replacement[added++].end = mapping.start;
	}
	mapping.until = INT64_MAX;
	replacement[added++] = mapping;
	if (end > first && space->live.items[end - 1].end > mapping.end) {
		replacement[added] = space->live.items[end - 1];
		replacement[added].file_offset += mapping.end - replacement[added].start;
		replacement[added++].start = mapping.end;
	}
	if (!retire(space, first, end, mapping.since) || !PTS_EXTEND(&space->live, added))
		return false;

	struct pts_mapping *live = space->live.items;

	memmove(live + first + added, live + end, (count - end) * sizeof(*live));
	memcpy(live + first, replacement, added * sizeof(*live));
	space->live.count = count - (end - first) + added;
	return true;
}

bool pts_address_space_clear(struct pts_address_space *space, int64_t time)
{
	bool retired = retire(space, 0, space->live.count, time);

	space->live.count = 0;
	return retired;
}

bool pts_address_space_inherit(struct pts_address_space *child,
			       const struct pts_address_space *parent)
{
	struct pts_mapping *copy = PTS_EXTEND(&child->live, parent->live.count);

	if (!copy)
		return false;
	PTS_EACH(mapping, &parent->live)
		*copy++ = *mapping;
	return true;
}

static bool covers(const struct pts_mapping *mapping, uint64_t address, int64_t time)
{
	return mapping->start <= address && address < mapping->end && mapping->since <= time &&
	       time < mapping->until;
}

const struct pts_mapping *pts_address_space_find(const struct pts_address_space *space,
						 uint64_t address, int64_t time)
{
	size_t index = first_ending_after(space, address);

	if (index < space->live.count && covers(&space->live.items[index], address, time))
		return &space->live.items[index];
	PTS_EACH(mapping, &space->past)
		if (covers(mapping, address, time))
			return mapping;
	return NULL;
}

void pts_address_space_forget_before(struct pts_address_space *space, int64_t time)
{
	size_t kept = 0;

	PTS_EACH(mapping, &space->past)
		if (mapping->until >= time)
			space->past.items[kept++] = *mapping;
	space->past.count = kept;
}

void pts_address_space_release(struct pts_address_space *space)
{
	free(space->live.items);
	free(space->past.items);
	*space = (struct pts_address_space){ 0 };
}
