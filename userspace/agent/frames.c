#include "agent/frames.h"

#include <stdbool.h>

/* Each drain finds the caches cold, so a small table is a fast one. */
#define FEWEST_SLOTS (1 << 12)
#define GROWTH 4

struct pts_frame_slot {
	int64_t address;
	uint32_t caller, object, flags;
	uint32_t id; /* 0 while the slot is free. Stored last: it publishes the rest. */
};

/* Returns the frame's id, or 0 with *slot at the free place that it would take. */
static uint32_t find(const struct pts_frames *frames, const struct pts_frame_slot *key,
		     struct pts_frame_slot **slot)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t hash = ((key->address + ((uint64_t)key->object << 40)) * odd + key->caller) * odd;

	for (size_t i = hash >> 40;; i++) {
		struct pts_frame_slot *at = *slot = &frames->slots[i & (frames->capacity - 1)];
		uint32_t id = __atomic_load_n(&at->id, __ATOMIC_ACQUIRE);

		if (!id || (at->address == key->address && at->caller == key->caller &&
			    at->object == key->object && at->flags == key->flags))
			return id;
	}
}

int64_t pts_frames_intern(struct pts_frames *frames, struct pts_writer *writer,
			  struct pts_frame_row frame)
{
	const struct pts_frame_slot key = { frame.address, frame.caller, frame.object,
					    frame.flags };
	struct pts_frame_slot *slot = NULL;
	uint32_t id = frames->slots ? find(frames, &key, &slot) : 0;

	if (id)
		return id;
	PTS_HOLD(&frames->lock);

	id = frames->slots ? find(frames, &key, &slot) : 0;
	if (id)
		return id;
	frame.id = ++frames->last_id;
	/* First, so that no other thread's sample can reach the log ahead of its frame. */
	pts_writer_append(writer, pts_stream_of(PTS_KIND_FRAME, 0), &frame);
	if (slot && frames->count < frames->capacity / 8 * 7) {
		memcpy(slot, &key, offsetof(struct pts_frame_slot, id));
		__atomic_store_n(&slot->id, frame.id, __ATOMIC_RELEASE);
		frames->count++;
	}
	return frame.id;
}

static void grow(struct pts_frames *frames)
{
	struct pts_frames larger = { .capacity = GROWTH * frames->capacity ?: FEWEST_SLOTS };
	struct pts_frame_slot *place;

	larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
	if (!larger.slots)
		return;
	for (size_t i = 0; i < frames->capacity; i++)
		if (frames->slots[i].id && !find(&larger, &frames->slots[i], &place))
			*place = frames->slots[i];
	free(frames->slots);
	frames->slots = larger.slots;
	frames->capacity = larger.capacity;
}

void pts_frames_make_room(struct pts_frames *frames)
{
	if (frames->capacity < PTS_FRAMES_MOST_SLOTS && frames->count >= frames->capacity / 2) {
		grow(frames);
	} else if (frames->count >= frames->capacity / 4 * 3) {
		memset(frames->slots, 0, frames->capacity * sizeof(*frames->slots));
		frames->count = 0;
	}
}

void pts_frames_release(struct pts_frames *frames)
{
	free(frames->slots);
	*frames = (struct pts_frames){ 0 };
}
