#include "base/table.h"

#include <stdint.h>
#include <string.h>

static inline uint64_t word_at(const void *bytes, size_t at)
{
	uint64_t word;

	memcpy(&word, (const char *)bytes + at, sizeof(word));
	return word;
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Most keys are a few words, which uthash would take byte by byte. */
static inline unsigned int hash_of(const void *key, size_t size)
{
	uint64_t hash = size, rest = 0;
	size_t at = 0;

	for (; at + sizeof(hash) <= size; at += sizeof(hash))
		hash = mix(hash, word_at(key, at));
	for (; at < size; at++)
		rest = rest << 8 | ((const unsigned char *)key)[at];
	return mix(hash, rest);
}

static inline int differ(const void *a, const void *b, size_t size)
{
	size_t at = 0;

	for (; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t))
		if (word_at(a, at) != word_at(b, at))
			return 1;
	return at < size && memcmp((const char *)a + at, (const char *)b + at, size - at) != 0;
}

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, size, hash) ((hash) = hash_of(key, size))
#define HASH_KEYCMP(a, b, size) differ(a, b, size)
#include <uthash.h>

/* A table grows when a chain gets this long. Each link is likely to miss the cache. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 6U

struct pts_table_entry {
	UT_hash_handle hh;
	_Alignas(max_align_t) char value[]; /* The key follows the value. */
};

static struct pts_table_entry *entry_of(const void *value)
{
	return (void *)((char *)value - offsetof(struct pts_table_entry, value));
}

static void *value_of(struct pts_table_entry *entry)
{
	return entry ? entry->value : NULL;
}

void *pts_table_find(const struct pts_table *table, const void *key, size_t key_size)
{
	struct pts_table_entry *entry;

	HASH_FIND(hh, table->head, key, key_size, entry);
	return value_of(entry);
}

void *pts_table_obtain(struct pts_table *table, const void *key, size_t key_size, size_t value_size,
		       bool *created)
{
	void *found = pts_table_find(table, key, key_size);

	if (created)
		*created = !found;
	if (found)
		return found;

	size_t key_at = (value_size + 7) & ~(size_t)7;
	struct pts_table_entry *entry = calloc(1, sizeof(*entry) + key_at + key_size + 1);

	if (!entry)
		return NULL;
	memcpy(entry->value + key_at, key, key_size);
	HASH_ADD_KEYPTR(hh, table->head, entry->value + key_at, key_size, entry);
	if (!entry->hh.tbl) {
		free(entry);
		return NULL;
	}
	return entry->value;
}

void pts_table_remove(struct pts_table *table, void *value)
{
	struct pts_table_entry *entry = entry_of(value);

	HASH_DEL(table->head, entry);
	free(entry);
}

void pts_table_clear(struct pts_table *table)
{
	struct pts_table_entry *entry = table->head;

	HASH_CLEAR(hh, table->head);
	while (entry) {
		struct pts_table_entry *next = entry->hh.next;

		free(entry);
		entry = next;
	}
}

size_t pts_table_count(const struct pts_table *table)
{
	return HASH_COUNT(table->head);
}

const void *pts_table_key(const void *value)
{
	return entry_of(value)->hh.key;
}

void *pts_table_first(const struct pts_table *table)
{
	return value_of(table->head);
}

void *pts_table_next(const void *value)
{
	return value ? value_of(entry_of(value)->hh.next) : NULL;
}
