#include "mpi-shim/core/map.h"

#include <stdlib.h>

#include "mpi-shim/errno_guard.h"

#define FIRST_SIZE 64

size_t pts_map_next_size(const struct pts_map *map)
{
	return map->slots ? 2 * (map->mask + 1) : FIRST_SIZE;
}

void pts_map_grow_into(struct pts_map *map, struct pts_map_slot *slots)
{
	struct pts_map grown = { slots, pts_map_next_size(map) - 1, map->count };

	for (size_t i = 0; map->slots && i <= map->mask; i++)
		if (map->slots[i].value)
			*pts_map_slot(&grown, map->slots[i].key) = map->slots[i];
	*map = grown;
}

bool pts_map_make_room(struct pts_map *map)
{
	if (pts_map_has_room(map))
		return true;
	PTS_KEEP_ERRNO;
	struct pts_map_slot *former = map->slots;
	struct pts_map_slot *slots = calloc(pts_map_next_size(map), sizeof(*slots));

	if (!slots)
		return false;
	pts_map_grow_into(map, slots);
	free(former);
	return true;
}

bool pts_map_put(struct pts_map *map, uint64_t key, void *value)
{
	if (!pts_map_find(map, key) && !pts_map_make_room(map))
		return false;
	pts_map_exchange(map, key, value);
	return true;
}

void pts_map_remove(struct pts_map *map, uint64_t key)
{
	struct pts_map_slot *slot = map->slots ? pts_map_slot(map, key) : NULL;

	if (slot && slot->value)
		pts_map_vacate(map, slot);
}

void pts_map_close_hole(struct pts_map *map, size_t hole)
{
	for (size_t i = (hole + 1) & map->mask; map->slots[i].value; i = (i + 1) & map->mask) {
		size_t from_home = (i - pts_map_home(map, map->slots[i].key)) & map->mask;

		if (from_home >= ((i - hole) & map->mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
}
