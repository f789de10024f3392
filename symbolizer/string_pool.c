#include "symbolizer/string_pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *pts_string_pool_take(struct pts_table *pool, char *text)
{
	const void *entry = text ? pts_table_obtain(pool, text, strlen(text), 0, NULL) : NULL;

	free(text);
	return entry ? pts_table_key(entry) : NULL;
}

const char *pts_string_pool_format(struct pts_table *pool, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);

	int size = vasprintf(&text, format, arguments);

	va_end(arguments);
	return size < 0 ? NULL : pts_string_pool_take(pool, text);
}
