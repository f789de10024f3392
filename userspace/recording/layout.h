/* How the struct of each kind of row maps to the columns of a chunk. */
#ifndef PTS_RECORDING_LAYOUT_H
#define PTS_RECORDING_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

enum pts_coding {
	PTS_CODING_PLAIN,
	PTS_CODING_DELTA,
	PTS_CODING_BYTES,
	PTS_CODING_GAP, /* For a start whose duration is the next column, in the same unit, above 1.
			 */
	PTS_CODING_SPARSE_DELTA,
};

struct pts_column {
	uint16_t offset; /* In the struct. */
	uint16_t coding;
	uint32_t unit; /* Numbers are rounded towards 0 to a multiple of this. */
};

struct pts_layout {
	size_t row_size;
	size_t column_count;
	const struct pts_column *columns;
};

/* Numbers near 0, of either sign, get small codes. */
static inline uint64_t pts_zigzag(uint64_t number)
{
	return (number << 1) ^ -(number >> 63);
}

/* NULL for a kind that this version does not know. */
const struct pts_layout *pts_layout_of(uint32_t kind);

#endif
