/* Walks the rows of one stream. It holds a chunk as bytes, and only a few rows decoded. */
#include <pthread.h>
#include <stdatomic.h>
#include <zstd.h>

#include "base/progress.h"
#include "recording/decoder.h"
#include "recording/reader_private.h"

#define BATCH_ROWS 64
/* Past this in all cursors, each keeps a slice of its chunk, and unpacks that again for the next.
 */
#define MAX_HELD_BYTES (128 << 20)
#define SLICE_ROWS 2048

struct pts_cursor {
	const char *next, *end; /* In batch. */
	struct pts_log *log;
	const struct pts_layout *layout;
	struct pts_stream_index *index; /* NULL if there are no chunks. */
	struct pts_chunk_place place, next_place;
	int64_t offset;
	uint32_t next_sequence;
	size_t rows, rows_held, rows_read; /* Each counts from the start of the chunk. */
	uint8_t *body;
	size_t body_size;
	char *batch;
	uint64_t unwanted; /* Of PTS_FIELD(). */
	bool began_at_start, skipped;
	int failure;
	struct pts_column_state columns[];
};

static atomic_size_t held_bytes;
static pthread_key_t decompressor_key;

static void free_decompressor(void *decompressor)
{
	ZSTD_freeDCtx(decompressor);
}

__attribute__((constructor)) static void create_key(void)
{
	pthread_key_create(&decompressor_key, free_decompressor);
}

/* That of this thread. NULL without memory. */
static ZSTD_DCtx *decompressor(void)
{
	if (!pthread_getspecific(decompressor_key))
		pthread_setspecific(decompressor_key, ZSTD_createDCtx());
	return pthread_getspecific(decompressor_key);
}

struct pts_cursor *pts_cursor_open_at(struct pts_log *log, struct pts_stream stream,
				      struct pts_chunk_place place)
{
	struct pts_stream_index *index = pts_table_find(&log->indexes, &stream, sizeof(stream));
	const struct pts_layout *layout = pts_layout_of(stream.kind);
	size_t head = sizeof(struct pts_cursor), batch = 0;

	if (index) {
		head += layout->column_count * sizeof(struct pts_column_state);
		batch = BATCH_ROWS * layout->row_size;
	}
	struct pts_cursor *cursor = malloc(head + batch);

	if (cursor)
		*cursor = (struct pts_cursor){ .log = log,
					       .layout = layout,
					       .index = index,
					       .began_at_start = !place.index,
					       .next_place = place,
					       .batch = (char *)cursor + head };
	return cursor;
}

struct pts_cursor *pts_cursor_open(struct pts_log *log, struct pts_stream stream)
{
	return pts_cursor_open_at(log, stream, (struct pts_chunk_place){ 0 });
}

struct pts_cursor *pts_cursor_open_tail(struct pts_log *log, struct pts_stream stream,
					size_t chunks, bool *is_whole)
{
	struct pts_cursor *cursor = pts_cursor_open(log, stream);

	*is_whole = true;
	if (!cursor || !cursor->index)
		return cursor;

	const struct pts_chunk_list *list = &cursor->index->chunks;

	while (!cursor->failure &&
	       list->spilled + list->recent.count - cursor->next_place.index > chunks)
		cursor->failure = pts_chunk_list_next(list, &cursor->next_place, &cursor->offset);
	*is_whole = cursor->began_at_start = !cursor->next_place.index;
	return cursor;
}

void pts_cursor_leave_out(struct pts_cursor *cursor, uint64_t fields)
{
	cursor->unwanted = fields;
	if (fields && cursor->index)
		memset(cursor->batch, 0, BATCH_ROWS * cursor->layout->row_size);
}

/* Takes over body, which may be NULL. A slice counts for nothing. */
static void hold(struct pts_cursor *cursor, uint8_t *body, size_t size)
{
	free(cursor->body);
	if (size != cursor->body_size)
		held_bytes += size - cursor->body_size;
	cursor->body = body;
	cursor->body_size = size;
}

void pts_cursor_free(struct pts_cursor *cursor)
{
	if (cursor)
		hold(cursor, NULL, 0);
	free(cursor);
}

static int unpack(struct pts_cursor *cursor, struct pts_chunk_header *header)
{
	PTS_AUTO(memory) uint8_t *stored = NULL;
	int rc = pts_log_read_chunk(cursor->log, cursor->index, cursor->offset, header, &stored);
	ZSTD_DCtx *context = decompressor();

	if (rc)
		return rc;
	hold(cursor, malloc(header->raw_size + PTS_DECODER_PADDING), header->raw_size);
	if (!cursor->body || !context)
		return -ENOMEM;
	memset(cursor->body + header->raw_size, 0, PTS_DECODER_PADDING);
	if (ZSTD_decompressDCtx(context, cursor->body, header->raw_size, stored,
				header->stored_size) != header->raw_size ||
	    !pts_decoder_open(cursor->layout, cursor->columns, cursor->body, header->raw_size,
			      header->rows))
		return -EBADMSG;
	pts_progress_read(header->stored_size);
	return 0;
}

static int keep_slice(struct pts_cursor *cursor)
{
	size_t left = cursor->rows - cursor->rows_read;
	size_t count = left < SLICE_ROWS ? left : SLICE_ROWS;

	hold(cursor, pts_decoder_narrow(cursor->layout, cursor->columns, cursor->rows_read, count),
	     0);
	cursor->rows_held = cursor->rows_read + count;
	return cursor->body ? 0 : -ENOMEM;
}

static void forget_columns(struct pts_cursor *cursor)
{
	for (size_t c = 0; c < cursor->layout->column_count; c++)
		cursor->columns[c] = (struct pts_column_state){
			.previous = cursor->rows_read ? cursor->columns[c].previous : 0,
			.previous_end = cursor->rows_read ? cursor->columns[c].previous_end : 0,
			.is_unwanted =
				cursor->unwanted & PTS_FIELD_AT(cursor->layout->columns[c].offset),
		};
}

/* The chunk at offset, from the row rows_read on. */
static int load(struct pts_cursor *cursor)
{
	struct pts_chunk_header header;

	forget_columns(cursor);

	int rc = unpack(cursor, &header);

	if (rc)
		return rc;
	if (cursor->rows_read)
		return header.rows == cursor->rows ? keep_slice(cursor) : -EBADMSG;
	cursor->rows = cursor->rows_held = header.rows;
	cursor->skipped |= header.sequence != cursor->next_sequence;
	cursor->next_sequence = header.sequence + 1;
	return held_bytes > MAX_HELD_BYTES && header.rows > SLICE_ROWS ? keep_slice(cursor) : 0;
}

/* False at the end, or on a failure. */
static bool find_next_chunk(struct pts_cursor *cursor)
{
	cursor->rows = cursor->rows_held = cursor->rows_read = 0;
	cursor->place = cursor->next_place;
	cursor->failure =
		pts_chunk_list_next(&cursor->index->chunks, &cursor->next_place, &cursor->offset);
	if (!cursor->failure && cursor->offset < 0 && cursor->began_at_start)
		cursor->index->was_read = true;
	return !cursor->failure && cursor->offset >= 0;
}

static __attribute__((noinline)) bool read_batch(struct pts_cursor *cursor)
{
	while (cursor->index && !cursor->failure && cursor->rows_read == cursor->rows_held) {
		hold(cursor, NULL, 0);
		if (cursor->rows_read == cursor->rows && !find_next_chunk(cursor))
			return false;
		cursor->failure = load(cursor);
		if (cursor->failure == -EBADMSG) {
			cursor->skipped |= cursor->rows_read > 0;
			cursor->rows = cursor->rows_read;
			cursor->failure = pts_log_add_damage(cursor->log, cursor->offset);
		}
	}
	if (!cursor->index || cursor->failure)
		return false;
	size_t left = cursor->rows_held - cursor->rows_read;
	size_t count = left < BATCH_ROWS ? left : BATCH_ROWS;

	pts_decoder_read(cursor->layout, cursor->columns, cursor->batch, count);
	cursor->rows_read += count;
	cursor->next = cursor->batch;
	cursor->end = cursor->batch + count * cursor->layout->row_size;
	return true;
}

const void *pts_cursor_next(struct pts_cursor *cursor)
{
	if (cursor->next == cursor->end && !read_batch(cursor))
		return NULL;
	const char *row = cursor->next;

	cursor->next += cursor->layout->row_size;
	return row;
}

struct pts_chunk_place pts_cursor_place(const struct pts_cursor *cursor)
{
	return cursor->place;
}

bool pts_cursor_skipped(const struct pts_cursor *cursor)
{
	return cursor->skipped;
}

int pts_cursor_status(const struct pts_cursor *cursor, struct pts_err *err)
{
	if (cursor->failure)
		return pts_fail(err, cursor->failure, "cannot read %s: %m", cursor->log->file.path);
	return 0;
}
