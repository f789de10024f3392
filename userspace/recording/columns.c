#include "recording/columns.h"

#include "recording/records.h"

#define MAX_VARINT_SIZE 10

struct input {
	const uint8_t *at, *end;
	bool bad;
};

static uint8_t *put_varint(uint8_t *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = value | 0x80;
	*out++ = value;
	return out;
}

static uint64_t get_varint(struct input *in)
{
	uint64_t value = 0;

	for (int shift = 0; shift < 64 && in->at < in->end; shift += 7) {
		uint8_t byte = *in->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	in->bad = true;
	return 0;
}

static uint8_t *put_numbers(uint8_t *out, const struct pts_column *column, const char *field,
			    size_t stride, size_t count)
{
	uint64_t base = 0;

	for (size_t i = 0; i < count; i++, field += stride) {
		int64_t value = *(const int64_t *)field;

		if (column->unit > 1)
			value /= column->unit;
		uint64_t step = value - base;

		out = put_varint(out, (step << 1) ^ -(step >> 63));
		if (column->coding == PTS_CODING_DELTA)
			base = value;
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

static void get_numbers(struct input *in, bool delta, uint64_t unit, char *field, size_t stride,
			size_t count)
{
	uint64_t base = 0;

	for (size_t i = 0; i < count; i++, field += stride) {
		uint64_t zigzag = get_varint(in);
		uint64_t value = base + ((zigzag >> 1) ^ -(zigzag & 1));

		*(int64_t *)field = (int64_t)(value * unit);
		if (delta)
			base = value;
	}
}

static void get_strings(struct input *in, char *field, size_t stride, size_t count)
{
	for (size_t i = 0; i < count; i++, field += stride) {
		uint64_t size = get_varint(in);

		if (size >= (uint64_t)(in->end - in->at) || in->at[size] != '\0') {
			in->bad = true;
			return;
		}
		*(struct pts_bytes *)field = (struct pts_bytes){ (const char *)in->at, size };
		in->at += size + 1;
	}
}

static void get_column(struct input *in, const struct pts_column *column, char *field,
		       size_t stride, size_t count)
{
	uint64_t coding = get_varint(in), unit = get_varint(in);
	bool text = column->coding == PTS_CODING_BYTES;

	if (coding > PTS_CODING_BYTES || (coding == PTS_CODING_BYTES) != text)
		in->bad = true;
	else if (text)
		get_strings(in, field, stride, count);
	else
		get_numbers(in, coding == PTS_CODING_DELTA, unit, field, stride, count);
}

static void fill_absent_column(const struct pts_column *column, char *field, size_t stride,
			       size_t count)
{
	for (size_t i = 0; i < count; i++, field += stride) {
		if (column->coding == PTS_CODING_BYTES)
			*(struct pts_bytes *)field = pts_text("");
		else
			*(int64_t *)field = 0;
	}
}

bool pts_columns_decode(const struct pts_layout *layout, const uint8_t *body, size_t size,
			void *rows, size_t count)
{
	struct input in = { body, body + size, false };
	uint64_t stored = get_varint(&in);

	/* Columns past the ones that we know come from a later version, and are left unread. */
	for (size_t c = 0; c < layout->column_count && !in.bad; c++) {
		const struct pts_column *column = &layout->columns[c];
		char *field = (char *)rows + column->offset;

		if (c < stored)
			get_column(&in, column, field, layout->row_size, count);
		else
			fill_absent_column(column, field, layout->row_size, count);
	}
	return !in.bad;
}
