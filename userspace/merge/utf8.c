#include "merge/utf8.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

/* The length of the character at the start of text; 0 if there is no valid one. */
static size_t character_size(const char *text)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	if (bytes[0] < 0x80)
		return bytes[0] != 0;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	size_t size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	uint32_t code = bytes[0] & (0x7f >> size);

	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	bool is_surrogate = code >= 0xd800 && code <= 0xdfff;

	return code < smallest[size] || code > 0x10ffff || is_surrogate ? 0 : size;
}

bool pts_utf8_is_valid(const char *text)
{
	for (size_t size; (size = character_size(text));)
		text += size;
	return !*text;
}

char *pts_utf8_mend(const char *text)
{
	char *copy = calloc(strlen(text) + 1, strlen(REPLACEMENT)), *out = copy;

	while (copy && *text) {
		size_t size = character_size(text);

		out = size ? mempcpy(out, text, size) : stpcpy(out, REPLACEMENT);
		text += size ?: 1;
	}
	return copy;
}
