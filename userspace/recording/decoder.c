#include "recording/decoder.h"

#include <stdlib.h>

#include "recording/records.h"

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* The highest bit of each byte that ends a number. */
static uint64_t last_bytes(uint64_t word)
{
	return ~word & EACH_BYTE(0x80);
}

static uint64_t word_at(const uint8_t *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return word;
}

/* The three that follow give NULL if the bytes end first, and accept NULL. */
static const uint8_t *get_varint(const uint8_t *at, const uint8_t *end, uint64_t *value)
{
	*value = 0;
	for (unsigned int shift = 0; at && at < end; shift += 7) {
		*value |= shift < 64 ? (uint64_t)(*at & 0x7f) << shift : 0;
		if (*at++ < 0x80)
			return at;
	}
	return NULL;
}

static const uint8_t *skip_numbers(const uint8_t *at, const uint8_t *end, size_t count)
{
	if (!at)
		return NULL;
	for (; count >= 8 && end - at >= 8; at += 8)
		count -= (last_bytes(word_at(at)) >> 7) * EACH_BYTE(1) >> 56;
	for (; count && at < end; at++)
		count -= *at < 0x80;
	return count ? NULL : at;
}

static const uint8_t *skip_strings(const uint8_t *at, const uint8_t *end, size_t count)
{
	for (uint64_t size; count; count--) {
		at = get_varint(at, end, &size);
		if (!at || size >= (uint64_t)(end - at) || at[size] != '\0')
			return NULL;
		at += size + 1;
	}
	return at;
}

static const uint8_t *skip(const struct pts_column *column, const uint8_t *at, const uint8_t *end,
			   size_t count)
{
	return (column->coding == PTS_CODING_BYTES ? skip_strings : skip_numbers)(at, end, count);
}

static bool suits(const struct pts_layout *layout, size_t column, uint64_t coding)
{
	if (coding == PTS_CODING_GAP && (column + 1 == layout->column_count ||
					 layout->columns[column + 1].coding == PTS_CODING_BYTES))
		return false;
	return coding <= PTS_CODING_SPARSE_DELTA &&
	       (coding == PTS_CODING_BYTES) == (layout->columns[column].coding == PTS_CODING_BYTES);
}

bool pts_decoder_open(const struct pts_layout *layout, struct pts_column_state *columns,
		      const uint8_t *body, size_t size, size_t count)
{
	uint64_t stored, coding;
	const uint8_t *end = body + size, *at = get_varint(body, end, &stored);

	/* Columns past the ones that we know come from a later version, and are left unread. */
	for (size_t c = 0; at && c < layout->column_count && c < stored; c++) {
		const struct pts_column *column = &layout->columns[c];
		struct pts_column_state *state = &columns[c];

		state->at = get_varint(get_varint(at, end, &coding), end, &state->unit);
		if (!suits(layout, c, coding))
			return false;
		state->end = at = skip(column, state->at, end, count);
		state->coding = (uint8_t)coding;
		state->has_single_bytes = at && (size_t)(at - state->at) == count;
	}
	return at;
}

uint8_t *pts_decoder_narrow(const struct pts_layout *layout, struct pts_column_state *columns,
			    size_t first, size_t count)
{
	size_t size = 0, stored = 0;

	for (; stored < layout->column_count && columns[stored].at; stored++) {
		struct pts_column_state *state = &columns[stored];

		state->at = skip(&layout->columns[stored], state->at, state->end, first);
		state->end = skip(&layout->columns[stored], state->at, state->end, count);
		size += state->end - state->at;
	}
	uint8_t *copy = calloc(1, size + PTS_DECODER_PADDING), *at = copy;

	for (struct pts_column_state *state = columns; copy && state < columns + stored; state++) {
		size = state->end - state->at;
		state->at = memcpy(at, state->at, size);
		state->end = at += size;
	}
	return copy;
}

static uint64_t unzigzag(uint64_t value)
{
	return (value >> 1) ^ -(value & 1);
}

/* Packs the low 7 bits of each byte. */
static uint64_t squeeze(uint64_t word)
{
	word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

/* Most are short. The lengths of the rest vary at random, and would mislead a branch on each byte.
 */
static inline const uint8_t *get_number(const uint8_t *at, const uint8_t *end, uint64_t *value)
{
	if (at[0] < 0x80) {
		*value = at[0];
		return at + 1;
	}
	if (at[1] < 0x80) {
		*value = (at[0] & 0x7f) | at[1] << 7;
		return at + 2;
	}
	uint64_t word = word_at(at), last = last_bytes(word);

	if (__builtin_expect(!last, 0))
		return get_varint(at, end, value);
	*value = squeeze(word & (last ^ (last - 1)));
	return at + __builtin_ctzll(last) / 8 + 1;
}

static inline void read_numbers(struct pts_column_state *state, char *field, size_t stride,
				size_t count, bool has_single_bytes)
{
	const uint64_t unit = state->unit,
		       kept = state->coding == PTS_CODING_DELTA ? UINT64_MAX : 0;
	const uint8_t *at = state->at, *end = state->end;
	uint64_t value = state->previous, step;

	for (size_t i = 0; i < count; i++, field += stride) {
		if (has_single_bytes)
			step = *at++;
		else
			at = get_number(at, end, &step);
		value = (value & kept) + unzigzag(step);
		*(int64_t *)field = (int64_t)(value * unit);
	}
	state->at = at;
	state->previous = value;
}

/* The durations, in the next field, have been read. */
static void read_gaps(struct pts_column_state *state, char *field, size_t stride, size_t count)
{
	uint64_t start = state->previous, end = state->previous_end, unit = state->unit, code;
	const uint8_t *at = state->at;

	for (size_t i = 0; i < count; i++, field += stride) {
		int64_t *span = (int64_t *)field;

		at = get_number(at, state->end, &code);
		start = code ? end + unzigzag(code - 1) * unit : start;
		span[0] = (int64_t)start;
		end = start + span[1];
	}
	state->at = at;
	state->previous = start;
	state->previous_end = end;
}

static void read_sparse(struct pts_column_state *state, char *field, size_t stride, size_t count)
{
	uint64_t base = state->previous, unit = state->unit, code;
	const uint8_t *at = state->at;

	for (size_t i = 0; i < count; i++, field += stride) {
		at = get_number(at, state->end, &code);
		if (code)
			base += unzigzag(code - (code <= pts_zigzag(-base)));
		*(int64_t *)field = code ? (int64_t)(base * unit) : 0;
	}
	state->at = at;
	state->previous = base;
}

static void read_strings(struct pts_column_state *state, char *field, size_t stride, size_t count)
{
	for (size_t i = 0; i < count; i++, field += stride) {
		uint64_t size;
		const uint8_t *text = get_varint(state->at, state->end, &size);

		*(struct pts_bytes *)field =
			(struct pts_bytes){ text ? (const char *)text : "", size };
		state->at = text ? text + size + 1 : NULL;
	}
}

static void fill(char *field, size_t stride, size_t count, int64_t value)
{
	for (size_t i = 0; i < count; i++, field += stride)
		*(int64_t *)field = value;
}

/* Many columns hold one small value for long stretches. */
static bool read_constant(struct pts_column_state *state, char *field, size_t stride, size_t count)
{
	if ((state->coding == PTS_CODING_DELTA && *state->at) ||
	    memcmp(state->at, state->at + 1, count - 1) != 0)
		return false;
	if (state->coding == PTS_CODING_PLAIN)
		state->previous = unzigzag(*state->at);
	fill(field, stride, count, (int64_t)(state->previous * state->unit));
	state->at += count;
	return true;
}

void pts_decoder_read(const struct pts_layout *layout, struct pts_column_state *columns, void *rows,
		      size_t count)
{
	const size_t stride = layout->row_size;

	for (size_t c = layout->column_count; c-- > 0;) {
		char *field = (char *)rows + layout->columns[c].offset;
		struct pts_column_state *state = &columns[c];

		if (state->is_unwanted)
			continue;
		if (layout->columns[c].coding == PTS_CODING_BYTES)
			read_strings(state, field, stride, count);
		else if (!state->at)
			fill(field, stride, count, 0);
		else if (state->coding == PTS_CODING_GAP)
			read_gaps(state, field, stride, count);
		else if (state->coding == PTS_CODING_SPARSE_DELTA)
			read_sparse(state, field, stride, count);
		else if (!state->has_single_bytes)
			read_numbers(state, field, stride, count, false);
		else if (!read_constant(state, field, stride, count))
			read_numbers(state, field, stride, count, true);
	}
}
