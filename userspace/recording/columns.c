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

static uint8_t *put_gaps(uint8_t *out, int64_t unit, const char *field, size_t stride, size_t count)
{
	uint64_t start = 0, end = 0;

	for (size_t i = 0; i < count; i++, field += stride) {
		const int64_t *span = (const int64_t *)field;
		uint64_t value = span[0] / unit;

		out = put_varint(out, value == start ? 0 : pts_zigzag(value - end) + 1);
		start = value;
		end = value + span[1] / unit;
	}
	return out;
}

/* The codes below the one that 0 would have had move up, so that none overflows. */
static uint8_t *put_sparse(uint8_t *out, const char *field, size_t stride, size_t count)
{
	uint64_t base = 0;

	for (size_t i = 0; i < count; i++, field += stride) {
		uint64_t value = *(const uint64_t *)field, code = pts_zigzag(value - base);

		out = put_varint(out, value ? code + (code < pts_zigzag(-base)) : 0);
		base = value ?: base;
	}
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
		out = put_varint(out, pts_zigzag(value - base));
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
		else if (column->coding == PTS_CODING_GAP)
			at = put_gaps(at, column->unit, field, layout->row_size, count);
		else if (column->coding == PTS_CODING_SPARSE_DELTA)
			at = put_sparse(at, field, layout->row_size, count);
		else
			at = put_numbers(at, column, field, layout->row_size, count);
	}
	return at - out;
}
