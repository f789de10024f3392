/* What the index of a log and its cursors share. -EBADMSG means damage: it costs a chunk. */
#ifndef PTS_RECORDING_READER_PRIVATE_H
#define PTS_RECORDING_READER_PRIVATE_H

#include <stdatomic.h>

#include "base/table.h"
#include "recording/chunk.h"
#include "recording/log_file.h"
#include "recording/reader.h"

struct pts_stream_index {
	int64_t rows;
	uint32_t largest; /* The stored size of its largest chunk. */
	struct pts_chunk_list chunks;
	atomic_bool was_read; /* From end to end, so that its damage is known. */
};

struct pts_log {
	struct pts_log_file file;
	int64_t definitions, definition_bytes;
	struct pts_table indexes; /* struct pts_stream to struct pts_stream_index. */
	PTS_ARRAY(struct pts_stream) streams;
	PTS_ARRAY(int64_t) damage;
	struct pts_table damaged; /* The same offsets, as keys. */
};

/* Checks both sums. *stored, the compressed body, is the caller's after any outcome. */
PTS_MUST_CHECK int pts_log_read_chunk(struct pts_log *log, const struct pts_stream_index *index,
				      int64_t offset, struct pts_chunk_header *header,
				      uint8_t **stored);

#endif
