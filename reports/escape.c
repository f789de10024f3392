#include "reports/escape.h"

#include <locale.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/utf8.h"

/* Control characters, line separators, and the marks that change the direction of writing. */
static bool is_obeyed(uint32_t point)
{
	return point < 0x20 || (point >= 0x7f && point < 0xa0) || point == 0x61c ||
	       point == 0x200e || point == 0x200f || (point >= 0x2028 && point <= 0x202e) ||
	       (point >= 0x2066 && point <= 0x2069);
}

char *pts_escape_terminal(const char *text, size_t size)
{
	char *result = malloc(4 * size + 1), *end = result;
	uint32_t point;

	if (!result)
		return NULL;
	for (size_t at = 0, length; at < size; at += length) {
		length = pts_utf8_decode(text + at, size - at, &point);
		if (point == '\n' || point == '\t')
			end = stpcpy(end, point == '\n' ? "\\n" : "\\t");
		else if (point != PTS_UTF8_INVALID && !is_obeyed(point))
			end = mempcpy(end, text + at, length);
		else if (length == 1)
			end += sprintf(end, "\\x%02x", (unsigned char)text[at]);
		else
			end += sprintf(end, "\\u%04x", point);
	}
	*end = '\0';
	return result;
}

void pts_escape_print(FILE *out, const char *text)
{
	char *safe = pts_escape_terminal(text, strlen(text));

	fputs(safe ?: "(out of memory)", out);
	free(safe);
}

static bool is_printable(const char *text, size_t size)
{
	uint32_t point;

	for (size_t at = 0; at < size;) {
		at += pts_utf8_decode(text + at, size - at, &point);
		if (point == PTS_UTF8_INVALID || is_obeyed(point))
			return false;
	}
	return true;
}

char *pts_escape_shell(const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+.,/:@%";
	size_t size = strlen(word);

	if (size && strspn(word, plain) == size)
		return strdup(word);
	char *result = malloc(4 * size + sizeof("$''"));
	if (!result)
		return NULL;
	bool printable = is_printable(word, size);
	char *end = stpcpy(result, printable ? "'" : "$'");

	for (const unsigned char *byte = (const unsigned char *)word; *byte; byte++) {
		if (printable && *byte == '\'')
			end = stpcpy(end, "'\\''");
		else if (printable || (*byte >= ' ' && *byte < 0x7f && !strchr("'\\", *byte)))
			*end++ = *byte;
		else
			end += sprintf(end, "\\%03o", *byte);
	}
	memcpy(end, "'", sizeof("'"));
	return result;
}

static size_t width_of(uint32_t point)
{
	static locale_t utf8;

	if (point < 0x80)
		return 1;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	locale_t before = uselocale(utf8);
	int width = wcwidth((wchar_t)point);

	uselocale(before);
	return width < 0 ? 1 : width;
}

size_t pts_escape_width(const char *text)
{
	size_t size = strlen(text), width = 0;
	uint32_t point;

	for (size_t at = 0; at < size; width += width_of(point))
		at += pts_utf8_decode(text + at, size - at, &point);
	return width;
}

void pts_escape_shorten(char *text, size_t width)
{
	size_t size = strlen(text), whole = pts_escape_width(text);
	size_t head_width = (width - 3) / 2, tail_width = width - 3 - head_width;
	size_t head = 0, tail = 0;
	uint32_t point;

	if (whole <= width)
		return;
	for (size_t passed = 0; whole - passed > tail_width;) {
		tail += pts_utf8_decode(text + tail, size - tail, &point);
		passed += width_of(point);
		if (passed <= head_width)
			head = tail;
	}
	memmove(text + head + 3, text + tail, size - tail + 1);
	memset(text + head, '.', 3);
}
