/* The layout of a chunk, shared by the writer and the reader. See docs/log-format.md. */
#ifndef PTS_RECORDING_CHUNK_H
#define PTS_RECORDING_CHUNK_H

#include <zlib.h>

#include "recording/stream.h"

#define PTS_CHUNK_MAGIC "PTSc"
#define PTS_FORMAT_VERSION 2
#define PTS_CHUNK_MAX_ROWS 16384
#define PTS_CHUNK_MAX_BYTES (16 << 20) /* Both before and after compression. */
/* For a log's definitions, which the merge holds in memory. The bytes are before compression. */
#define PTS_LOG_MAX_DEFINITIONS (1 << 26)
#define PTS_LOG_MAX_DEFINITION_BYTES (1 << 30)

/* Little-endian. The fields up to header_crc keep their places in every version. */
struct pts_chunk_header {
	char magic[4];
	uint16_t version;
	uint16_t kind;
	uint32_t process, tid;
	int64_t first_time, last_time;
	uint32_t sequence; /* Counts this stream's chunks from 0, so that a missing one shows. */
	uint32_t rows;
	uint32_t raw_size, stored_size;
	uint32_t body_crc, header_crc;
};

_Static_assert(sizeof(struct pts_chunk_header) == 56, "the header has no padding");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are copied as they are");

static inline uint32_t pts_chunk_header_crc(const struct pts_chunk_header *header)
{
	return crc32(0, (const void *)header, offsetof(struct pts_chunk_header, header_crc));
}

#endif
