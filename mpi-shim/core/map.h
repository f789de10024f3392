/* A hash table from integers to pointers that allocates only to grow. All zeros is an empty one. */
#ifndef PTS_SHIM_CORE_MAP_H
#define PTS_SHIM_CORE_MAP_H

#include <stdbool.h>
#include <stddef.h>

#include "mpi-shim/hash.h"
#include "mpi-shim/shared.h"

struct pts_map {
	struct pts_map_slot {
		uint64_t key;
		void *value; /* NULL in a free slot. */
	} * slots;
	size_t mask, count;
};

static inline size_t pts_map_home(const struct pts_map *map, uint64_t key)
{
	return key * PTS_GOLDEN_RATIO >> 32 & map->mask;
}

/* The key's slot, or the free one where it belongs. The map must have slots. */
static inline struct pts_map_slot *pts_map_slot(const struct pts_map *map, uint64_t key)
{
	size_t i = pts_map_home(map, key);

	while (PTS_UNLIKELY(map->slots[i].key != key) && PTS_UNLIKELY(map->slots[i].value))
		i = (i + 1) & map->mask;
	return &map->slots[i];
}

static inline void *pts_map_find(const struct pts_map *map, uint64_t key)
{
	return map->slots ? pts_map_slot(map, key)->value : NULL;
}

static inline bool pts_map_has_room(const struct pts_map *map)
{
	return map->count < map->mask / 4;
}

/* The number of slots that it has after growing. */
size_t pts_map_next_size(const struct pts_map *map);
/* Grows into so many zeroed slots. The former ones are the caller's. */
void pts_map_grow_into(struct pts_map *map, struct pts_map_slot *slots);
/* For one more key. False without memory. Keeps errno. */
bool pts_map_make_room(struct pts_map *map);

/* Returns the former value, or NULL. A new key needs room. */
static inline void *pts_map_exchange(struct pts_map *map, uint64_t key, void *value)
{
	struct pts_map_slot *slot = pts_map_slot(map, key);
	void *former = slot->value;

	map->count += !former;
	*slot = (struct pts_map_slot){ key, value };
	return former;
}

/* Adds or replaces. Only adding can fail, for lack of memory. Keeps errno. */
bool pts_map_put(struct pts_map *map, uint64_t key, void *value);
void pts_map_remove(struct pts_map *map, uint64_t key);
/* Moves up the entries whose search passes a slot, so that no tombstone is needed. Frees the last.
 */
void pts_map_close_hole(struct pts_map *map, size_t hole);

/* Removes the key of a slot that is in use. */
static inline void pts_map_vacate(struct pts_map *map, struct pts_map_slot *slot)
{
	size_t hole = slot - map->slots;

	if (PTS_UNLIKELY(map->slots[(hole + 1) & map->mask].value))
		pts_map_close_hole(map, hole);
	else
		slot->value = NULL;
	map->count--;
}

#endif
