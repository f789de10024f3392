#include "base/array.h"

#include <stdlib.h>
#include <string.h>

void *pts_array_extend(void *items, size_t *count, size_t *capacity, size_t item_size, size_t n)
{
	char *base;
	size_t needed;

	memcpy(&base, items, sizeof(base));
	if (__builtin_add_overflow(*count, n, &needed))
		return NULL;
	if (needed > *capacity || !base) {
		size_t grown = *capacity ? 2 * *capacity : 8;

		if (grown < needed)
			grown = needed;
		base = reallocarray(base, grown, item_size);
		if (!base)
			return NULL;
		memcpy(items, &base, sizeof(base));
		*capacity = grown;
	}
	char *first = base + *count * item_size;

	*count = needed;
	return memset(first, 0, n * item_size);
}
