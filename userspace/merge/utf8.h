#ifndef PTS_MERGE_UTF8_H
#define PTS_MERGE_UTF8_H

#include <stdbool.h>

bool pts_utf8_is_valid(const char *text);
/* A copy with U+FFFD for each byte that is not UTF-8. NULL without memory. */
char *pts_utf8_mend(const char *text);

#endif
