#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The bytes of a control character at text, or 0. Also those that turn the direction of writing. */
static size_t control_size(const unsigned char *text)
{
	if (text[0] == 0xc2 && text[1] >= 0x80 && text[1] <= 0x9f)
		return 2;
	if (text[0] == 0xe2 && ((text[1] == 0x80 && text[2] >= 0xa8 && text[2] <= 0xae) ||
				(text[1] == 0x81 && text[2] >= 0xa6 && text[2] <= 0xa9)))
		return 3;
	return text[0] < ' ' || text[0] == 0x7f;
}

/* Paths and names come from users and profiled programs: they must not break the line. */
static void blank_control_characters(char *text)
{
	for (; *text; text++)
		memset(text, ' ', control_size((const unsigned char *)text));
}

void pts_err_set(struct pts_err *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	blank_control_characters(err->text);
}

void pts_err_prefix(struct pts_err *err, const char *format, ...)
{
	struct pts_err cause = *err, context;
	va_list args;

	va_start(args, format);
	vsnprintf(context.text, sizeof(context.text), format, args);
	va_end(args);
	pts_err_set(err, "%s: %s", context.text, cause.text);
}
