/* First in, first out, for items of one size. All zeros is empty; free(queue.items) releases it. */
#ifndef PTS_BASE_QUEUE_H
#define PTS_BASE_QUEUE_H

#include <stdbool.h>
#include <stddef.h>

/* Items are numbered from 0 as they come, and keep their number. They may move on a push. */
struct pts_queue {
	char *items;
	size_t first, end;
	size_t capacity; /* A power of two. */
};

bool pts_queue_grow(struct pts_queue *queue, size_t item_size);

static inline bool pts_queue_empty(const struct pts_queue *queue)
{
	return queue->first == queue->end;
}

static inline size_t pts_queue_count(const struct pts_queue *queue)
{
	return queue->end - queue->first;
}

static inline void *pts_queue_at(const struct pts_queue *queue, size_t number, size_t item_size)
{
	return queue->items + (number & (queue->capacity - 1)) * item_size;
}

/* The new item, for the caller to fill. NULL without memory. */
static inline void *pts_queue_push(struct pts_queue *queue, size_t item_size)
{
	if (queue->end - queue->first == queue->capacity && !pts_queue_grow(queue, item_size))
		return NULL;
	return pts_queue_at(queue, queue->end++, item_size);
}

/* The oldest item, or NULL. */
static inline void *pts_queue_peek(const struct pts_queue *queue, size_t item_size)
{
	return pts_queue_empty(queue) ? NULL : pts_queue_at(queue, queue->first, item_size);
}

/* Removes the oldest item, which stays readable until the next push. NULL if there is none. */
static inline void *pts_queue_pop(struct pts_queue *queue, size_t item_size)
{
	return pts_queue_empty(queue) ? NULL : pts_queue_at(queue, queue->first++, item_size);
}

#endif
