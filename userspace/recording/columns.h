/* Turns rows into the body of a chunk, before compression. */
#ifndef PTS_RECORDING_COLUMNS_H
#define PTS_RECORDING_COLUMNS_H

#include "recording/layout.h"

/* The most that rows can take, when their byte strings total text_size. */
size_t pts_columns_bound(const struct pts_layout *layout, size_t count, size_t text_size);
/* Returns the size written to out. */
size_t pts_columns_encode(const struct pts_layout *layout, const void *rows, size_t count,
			  uint8_t *out);

#endif
