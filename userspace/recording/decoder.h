/* Turns the body of a chunk back into rows, a few at a time. */
#ifndef PTS_RECORDING_DECODER_H
#define PTS_RECORDING_DECODER_H

#include <stdbool.h>

#include "recording/layout.h"

/* So many bytes after a body must be readable. */
#define PTS_DECODER_PADDING 8

/* One for each column of the layout. All zeros before the first row. */
struct pts_column_state {
	const uint8_t *at, *end; /* NULL for a column that the chunk lacks. */
	uint64_t unit, previous, previous_end;
	uint8_t coding;
	bool has_single_bytes;
	bool is_unwanted; /* Its field is left as it is. */
};

/* Finds the columns of a body of count rows. False if it is malformed. Keeps previous values. */
bool pts_decoder_open(const struct pts_layout *layout, struct pts_column_state *columns,
		      const uint8_t *body, size_t size, size_t count);
/*
 * Moves the decoder to a copy of count rows, from the row first on, and returns the copy for the
 * caller to free. NULL without memory.
 */
uint8_t *pts_decoder_narrow(const struct pts_layout *layout, struct pts_column_state *columns,
			    size_t first, size_t count);
/* Fills the next count rows, which must exist. Their byte strings point into the body. */
void pts_decoder_read(const struct pts_layout *layout, struct pts_column_state *columns, void *rows,
		      size_t count);

#endif
