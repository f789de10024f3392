#include "recording/columns.h"

#include <stdbool.h>
#include <sys/param.h>

#include "recording/records.h"

#define MAX_VARINT_SIZE 10
#define EVENT_TIME_UNIT 10

/* Few enough to stay in the nearest cache while each of their columns is read. */
#define ROWS_PER_STRIP 128

/* For loops that are compiled anew for the arguments of events, which are most of all rows. */
#define SPECIALIZED static inline __attribute__((always_inline))

/* A column's output so far, and what its next number is measured from. */
struct progress {
	uint8_t *first, *out;
	uint64_t base, end;
};

struct strip {
	const char *field;
	size_t stride, count;
};

static uint8_t *put_varint(uint8_t *out, uint64_t value)
{
	for (; __builtin_expect(value >= 0x80, 0); value >>= 7)
		*out++ = value | 0x80;
	*out++ = value;
	return out;
}

SPECIALIZED void put_gaps(struct progress *at, int64_t unit, struct strip strip)
{
	for (; strip.count--; strip.field += strip.stride) {
		const int64_t *span = (const int64_t *)strip.field;
		uint64_t value = span[0] / unit, duration = span[1] / unit;

		at->out = put_varint(at->out,
				     value == at->base ? 0 : pts_zigzag(value - at->end) + 1);
		at->base = value;
		at->end = value + duration;
	}
}

/* The codes below the one that 0 would have had move up, so that none overflows. */
static void put_sparse(struct progress *at, struct strip strip)
{
	for (; strip.count--; strip.field += strip.stride) {
		uint64_t value = *(const uint64_t *)strip.field,
			 code = pts_zigzag(value - at->base);

		at->out = put_varint(at->out, value ? code + (code < pts_zigzag(-at->base)) : 0);
		at->base = value ?: at->base;
	}
}

SPECIALIZED void put_numbers(struct progress *at, int64_t unit, bool as_deltas, struct strip strip)
{
#pragma GCC unroll 4
	for (; strip.count--; strip.field += strip.stride) {
		int64_t value = *(const int64_t *)strip.field;

		if (unit > 1)
			value /= unit;
		at->out = put_varint(at->out,
				     pts_zigzag(as_deltas ? value - at->base : (uint64_t)value));
		at->base = value;
	}
}

static void put_strings(struct progress *at, struct strip strip)
{
	for (; strip.count--; strip.field += strip.stride) {
		const struct pts_bytes *bytes = (const void *)strip.field;

		at->out = put_varint(at->out, bytes->size);
		if (bytes->size)
			at->out = mempcpy(at->out, bytes->data, bytes->size);
		*at->out++ = '\0';
	}
}

/* Takes copies, since each byte that is stored could otherwise have changed the originals. */
static struct progress put_strip(struct progress at, struct pts_column column, struct strip strip)
{
	if (column.coding == PTS_CODING_PLAIN && column.unit == 1)
		put_numbers(&at, 1, false, strip);
	else if (column.coding == PTS_CODING_PLAIN && column.unit == EVENT_TIME_UNIT)
		put_numbers(&at, EVENT_TIME_UNIT, false, strip);
	else if (column.coding == PTS_CODING_GAP && column.unit == EVENT_TIME_UNIT)
		put_gaps(&at, EVENT_TIME_UNIT, strip);
	else if (column.coding == PTS_CODING_GAP)
		put_gaps(&at, column.unit, strip);
	else if (column.coding == PTS_CODING_SPARSE_DELTA)
		put_sparse(&at, strip);
	else if (column.coding == PTS_CODING_BYTES)
		put_strings(&at, strip);
	else
		put_numbers(&at, column.unit, column.coding == PTS_CODING_DELTA, strip);
	return at;
}

size_t pts_columns_bound(const struct pts_layout *layout, size_t count, size_t text_size)
{
	return (layout->column_count * (count + 2) + 1) * MAX_VARINT_SIZE + text_size;
}

static size_t column_bound(const struct pts_column *column, struct strip all)
{
	size_t size = (all.count + 2) * MAX_VARINT_SIZE;

	for (; column->coding == PTS_CODING_BYTES && all.count--; all.field += all.stride)
		size += ((const struct pts_bytes *)(const void *)all.field)->size;
	return size;
}

static struct strip strip_of(const struct pts_layout *layout, size_t column, const char *rows,
			     size_t count)
{
	return (struct strip){ rows + layout->columns[column].offset, layout->row_size, count };
}

/* Each column is written where it would begin at the latest, and moved up at the end. */
size_t pts_columns_encode(const struct pts_layout *layout, const void *rows, size_t count,
			  uint8_t *out)
{
	struct progress columns[layout->column_count];
	const size_t column_count = layout->column_count;
	uint8_t *end = put_varint(out, column_count), *room = end;

	for (size_t c = 0; c < column_count; c++) {
		const struct pts_column *column = &layout->columns[c];

		columns[c] = (struct progress){ room, put_varint(put_varint(room, column->coding),
								 column->unit) };
		room += column_bound(column, strip_of(layout, c, rows, count));
	}
	for (size_t done = 0; done < count; done += ROWS_PER_STRIP) {
		const char *first = (const char *)rows + done * layout->row_size;

		for (size_t c = 0; c < column_count; c++)
			columns[c] = put_strip(
				columns[c], layout->columns[c],
				strip_of(layout, c, first, MIN(count - done, ROWS_PER_STRIP)));
	}
	for (size_t c = 0; c < column_count; c++) {
		size_t size = columns[c].out - columns[c].first;

		memmove(end, columns[c].first, size);
		end += size;
	}
	return end - out;
}
