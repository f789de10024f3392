/* UTF-8, by hand: what we store and print is UTF-8 whatever the locale is. */
#ifndef PTS_BASE_UTF8_H
#define PTS_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PTS_UTF8_INVALID UINT32_MAX

/* The first character of text, whose size is above 0. Returns the bytes taken: 1 if invalid. */
size_t pts_utf8_decode(const char *text, size_t size, uint32_t *point);
bool pts_utf8_is_valid(const char *text, size_t size);
/* A string with U+FFFD for each byte that is NUL or not UTF-8. NULL without memory. */
char *pts_utf8_mend(const char *text, size_t size);

#endif
