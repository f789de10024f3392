/* One copy of each string, which lives until the table is cleared. NULL means no memory. */
#ifndef PTS_SYMBOLIZER_STRING_POOL_H
#define PTS_SYMBOLIZER_STRING_POOL_H

#include "base/error.h"
#include "base/table.h"

/* Frees text. Accepts NULL. */
const char *pts_string_pool_take(struct pts_table *pool, char *text);
PTS_PRINTF(2, 3)
const char *pts_string_pool_format(struct pts_table *pool, const char *format, ...);

#endif
