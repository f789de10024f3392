#include "mpi-shim/markers/names.h"

#include <string.h>

#include "mpi-shim/hash.h"
#include "mpi-shim/markers/memory.h"

#define PLACE_BITS 12
#define PLACES (1 << PLACE_BITS)
#define WORD sizeof(uint64_t)

/* Its size and both ends are all of a name of up to two words, which then needs no memcmp(). */
struct key {
	uint64_t head, tail;
	uint32_t size, is_counter;
};

/* The process's own copies, since the shared memory is not to be trusted with an index. */
static struct {
	struct key key;
	char text[PTS_MARKER_NAME_BYTES];
} names[PTS_MARKER_NAMES + 1];
static uint16_t places[PLACES]; /* Each publishes its name. */
static uint32_t count;

static inline uint64_t load(const char *text, size_t size)
{
	uint64_t bits = 0;

	memcpy(&bits, text, size);
	return bits;
}

static inline struct key key_of(const char *text, size_t size, bool is_counter)
{
	if (size >= WORD)
		return (struct key){ load(text, WORD), load(text + size - WORD, WORD), size,
				     is_counter };
	if (size >= WORD / 2)
		return (struct key){ load(text, WORD / 2), load(text + size - WORD / 2, WORD / 2),
				     size, is_counter };
	return (struct key){ load(text, 1) | load(text + size / 2, 1) << 8,
			     load(text + size - 1, 1), size, is_counter };
}

static inline size_t first_place(const struct key *key, const char *text)
{
	uint64_t hash = (key->head + key->size) * PTS_GOLDEN_RATIO;

	for (size_t i = WORD; i + WORD < key->size; i += WORD)
		hash = (hash ^ hash >> 32 ^ load(text + i, WORD)) * PTS_GOLDEN_RATIO;
	return (hash ^ hash >> 32 ^ key->tail) * PTS_GOLDEN_RATIO >> (64 - PLACE_BITS);
}

static inline bool is_named(uint32_t number, const struct key *key, const char *text)
{
	const struct key *known = &names[number].key;

	return known->head == key->head && known->tail == key->tail && known->size == key->size &&
	       known->is_counter == key->is_counter &&
	       (key->size <= 2 * WORD || !memcmp(names[number].text, text, key->size));
}

/* Returns the name's number, or 0 with a free place for it. */
static inline uint32_t look_up(const struct key *key, const char *text, size_t *place)
{
	for (*place = first_place(key, text);; *place = (*place + 1) % PLACES) {
		uint32_t number = PTS_ACQUIRE(places[*place]);

		if (!number || is_named(number, key, text))
			return number;
	}
}

static uint32_t append(const struct key *key, const char *text, size_t place)
{
	struct pts_marker_name *shared =
		pts_markers_add_block(PTS_MARKER_BLOCK_NAME, sizeof(*shared));
	uint32_t number = count + 1;

	if (!shared)
		return 0;
	shared->is_counter = key->is_counter;
	memcpy(shared->text, text, key->size);
	pts_markers_publish();
	names[number].key = *key;
	memcpy(names[number].text, text, key->size);
	PTS_PUBLISH(places[place], number);
	PTS_PUBLISH(count, number);
	return number;
}

__attribute__((cold, noinline)) static uint32_t add(const char *text, size_t size, bool is_counter)
{
	const struct key key = key_of(text, size, is_counter);
	bool may_grow =
		PTS_ACQUIRE(count) < PTS_MARKER_NAMES && !PTS_LOAD(pts_markers_memory.is_silent);
	size_t place;

	if (may_grow)
		pthread_mutex_lock(&pts_markers_memory.lock);
	uint32_t number = look_up(&key, text, &place);

	if (!number && PTS_LOAD(count) == PTS_MARKER_NAMES)
		pts_markers_complain(PTS_TROUBLE_MANY_NAMES, PTS_MARKER_NO_NAME);
	else if (!number && may_grow)
		number = append(&key, text, place);
	if (may_grow)
		pthread_mutex_unlock(&pts_markers_memory.lock);
	return number;
}

/* Between two characters of UTF-8, so that the name stays text. */
__attribute__((cold, noinline)) static size_t cut(const char *text)
{
	size_t size = PTS_MARKER_NAME_BYTES;

	while (size > PTS_MARKER_NAME_BYTES - 3 && (text[size] & 0xc0) == 0x80)
		size--;
	return size;
}

uint32_t pts_marker_names_find(const char *text, size_t size, bool is_counter)
{
	bool is_long = size > PTS_MARKER_NAME_BYTES;
	size_t place;

	if (PTS_UNLIKELY(is_long))
		size = cut(text);
	/* Fortran pads a name with blanks, and its programmers may add a NUL for C's sake. */
	while (size && PTS_UNLIKELY(text[size - 1] == ' ' || !text[size - 1]))
		size--;
	if (PTS_UNLIKELY(!size)) {
		pts_markers_complain(PTS_TROUBLE_NO_NAME, PTS_MARKER_NO_NAME);
		return 0;
	}
	const struct key key = key_of(text, size, is_counter);
	uint32_t number = look_up(&key, text, &place) ?: add(text, size, is_counter);

	if (PTS_UNLIKELY(is_long) && number)
		pts_markers_complain(PTS_TROUBLE_LONG_NAME, number);
	return number;
}

uint32_t pts_marker_names_find_again(uint32_t number)
{
	const struct key *key = &names[number].key;

	return pts_marker_names_find(names[number].text, key->size, key->is_counter);
}

void pts_marker_names_forget(void)
{
	memset(places, 0, sizeof(places));
	count = 0;
}
