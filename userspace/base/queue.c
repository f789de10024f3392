#include "base/queue.h"

#include <stdlib.h>
#include <string.h>

bool pts_queue_grow(struct pts_queue *queue, size_t item_size)
{
	struct pts_queue grown = *queue;

	grown.capacity = queue->capacity ? 2 * queue->capacity : 2;
	grown.items = reallocarray(NULL, grown.capacity, item_size);
	if (!grown.items)
		return false;
	for (size_t number = queue->first; number != queue->end; number++)
		memcpy(pts_queue_at(&grown, number, item_size),
		       pts_queue_at(queue, number, item_size), item_size);
	free(queue->items);
	*queue = grown;
	return true;
}
