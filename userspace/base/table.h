/* A hash table from keys of any bytes to values that never move. All zeros is an empty one. */
#ifndef PTS_BASE_TABLE_H
#define PTS_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>

struct pts_table {
	struct pts_table_entry *head;
};

/* Keys are compared byte for byte: a struct key must have no padding. */
void *pts_table_find(const struct pts_table *table, const void *key, size_t key_size);
/* Finds the value or adds a zeroed one. NULL without memory. created may be NULL. */
void *pts_table_obtain(struct pts_table *table, const void *key, size_t key_size, size_t value_size,
		       bool *created);
void pts_table_remove(struct pts_table *table, void *value);
void pts_table_clear(struct pts_table *table);
size_t pts_table_count(const struct pts_table *table);
/* The table's copy of the key, aligned for any integer and followed by a NUL. */
const void *pts_table_key(const void *value);
/* Values come in the order of insertion. Both accept the end, NULL. */
void *pts_table_first(const struct pts_table *table);
void *pts_table_next(const void *value);

/* The body may remove the current value. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments form a declaration. */
#define PTS_TABLE_EACH(type, value, table)                                                         \
	for (type *value = pts_table_first(table), *value##_next = pts_table_next(value); value;   \
	     value = value##_next, value##_next = pts_table_next(value))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
