#include "recording/columns.h"

#include "recording/records.h"

#define MAX_VARINT_SIZE 10

static uint8_t *put_varint(uint8_t *out, uint64_t value)
{
	for (; __builtin_expect(value >= 0x80, 0); value >>= 7)
		*out++ = value | 0x80;
	*out++ = value;
	return out;
}

static uint8_t *put_numbers(uint8_t *out, const struct pts_column *column, const char *field,
			    size_t stride, size_t count)
{
	/* Copies, since each byte that is stored could otherwise have changed the column. */
	const int64_t unit = column->unit;
	const uint64_t kept = column->coding == PTS_CODING_DELTA ? UINT64_MAX : 0;
	uint64_t base = 0;

	for (size_t i = 0; i < count; i++, field += stride) {
		int64_t value = *(const int64_t *)field;

		if (unit > 1)
			value /= unit;
		uint64_t step = value - base;

		out = put_varint(out, (step << 1) ^ -(step >> 63));
		base = value & kept;
	}
	return out;
}

static uint8_t *put_strings(uint8_t *out, const char *field, size_t stride, size_t count)
{
	for (size_t i = 0; i < count; i++, field += stride) {
		const struct pts_bytes *bytes = (const void *)field;

		out = put_varint(out, bytes->size);
		if (bytes->size)
			out = mempcpy(out, bytes->data, bytes->size);
		*out++ = '\0';
	}
	return out;
}

size_t pts_columns_bound(const struct pts_layout *layout, size_t count, size_t text_size)
{
	return (layout->column_count * (count + 2) + 1) * MAX_VARINT_SIZE + text_size;
}

size_t pts_columns_encode(const struct pts_layout *layout, const void *rows, size_t count,
			  uint8_t *out)
{
	uint8_t *at = put_varint(out, layout->column_count);

	for (size_t c = 0; c < layout->column_count; c++) {
		const struct pts_column *column = &layout->columns[c];
		const char *field = (const char *)rows + column->offset;

		at = put_varint(at, column->coding);
		at = put_varint(at, column->unit);
		if (column->coding == PTS_CODING_BYTES)
			at = put_strings(at, field, layout->row_size, count);
		else
			at = put_numbers(at, column, field, layout->row_size, count);
	}
	return at - out;
}
