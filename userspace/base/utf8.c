#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

size_t pts_utf8_decode(const char *text, size_t size, uint32_t *point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	*point = bytes[0] < 0x80 ? bytes[0] : PTS_UTF8_INVALID;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 1;
	size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	uint32_t value = bytes[0] & (0x7f >> length);

	for (size_t i = 1; i < length; i++) {
		if (i >= size || (bytes[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 1;
	*point = value;
	return length;
}

bool pts_utf8_is_valid(const char *text, size_t size)
{
	unsigned char any = 0;
	uint32_t point = 0;

	for (size_t at = 0; at < size; at++)
		any |= text[at];
	for (size_t at = 0; any >= 0x80 && at < size && point != PTS_UTF8_INVALID;)
		at += pts_utf8_decode(text + at, size - at, &point);
	return point != PTS_UTF8_INVALID;
}

char *pts_utf8_mend(const char *text, size_t size)
{
	char *copy = calloc(size + 1, strlen(REPLACEMENT)), *out = copy;
	uint32_t point;

	for (size_t at = 0, length; copy && at < size; at += length) {
		length = pts_utf8_decode(text + at, size - at, &point);
		out = point && point != PTS_UTF8_INVALID ? mempcpy(out, text + at, length)
							 : stpcpy(out, REPLACEMENT);
	}
	return copy;
}
