/* A growing array. All zeros is an empty one; free(array.items) releases it. */
#ifndef PTS_BASE_ARRAY_H
#define PTS_BASE_ARRAY_H

#include <stddef.h>

#define PTS_ARRAY(type)                                                                            \
	struct {                                                                                   \
		__typeof__(type) *items;                                                           \
		size_t count, capacity;                                                            \
	}

/* Appends n zeroed items and yields the first, or NULL without memory. Older items may move. */
#define PTS_EXTEND(array, n)                                                                       \
	((__typeof__((array)->items))pts_array_extend(                                             \
		&(array)->items, &(array)->count, &(array)->capacity, sizeof(*(array)->items), n))
#define PTS_PUSH(array) PTS_EXTEND(array, 1)

/* NOLINTBEGIN(bugprone-macro-parentheses): item is a name being declared. */
#define PTS_EACH(item, array)                                                                      \
	for (__typeof__(&*(array)->items) item = (array)->items;                                   \
	     item && item < (array)->items + (array)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

void *pts_array_extend(void *items, size_t *count, size_t *capacity, size_t item_size, size_t n);

#endif
