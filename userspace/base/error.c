#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Paths and names come from users and profiled programs: they must not break the line. */
static void blank_control_characters(char *text)
{
	for (; *text; text++)
		if ((unsigned char)*text < ' ' || *text == 0x7f)
			*text = ' ';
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
