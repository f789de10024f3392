#include "recording/reader.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <zstd.h>

#include "base/array.h"
#include "base/progress.h"
#include "base/table.h"
#include "recording/chunk.h"
#include "recording/columns.h"
#include "recording/records.h"

#define SEARCH_BLOCK 4096

struct chunk {
	struct pts_stream stream;
	uint32_t rows;
	int64_t offset;
};

struct pts_log {
	int fd;
	char *path;
	int64_t length;
	int64_t definitions, definition_bytes;
	PTS_ARRAY(struct chunk) chunks; /* By stream, then by offset. */
	PTS_ARRAY(struct pts_stream) streams;
	PTS_ARRAY(size_t) stream_starts; /* Each stream's first chunk. */
	PTS_ARRAY(int64_t) damage;
	struct pts_table damaged; /* The same offsets, as keys. */
};

struct pts_cursor {
	struct pts_log *log;
	struct pts_stream stream;
	const struct pts_layout *layout;
	size_t next_chunk;
	uint32_t next_sequence;
	uint8_t *body;
	char *rows;
	size_t row_count, next_row;
	bool skipped;
	int failure;
};

static int compare_numbers(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static int compare_streams(const struct pts_stream *a, const struct pts_stream *b)
{
	return compare_numbers(a->kind, b->kind)       ?:
	       compare_numbers(a->process, b->process) ?:
							 compare_numbers(a->tid, b->tid);
}

static int compare_chunks(const void *left, const void *right)
{
	const struct chunk *a = left, *b = right;

	return compare_streams(&a->stream, &b->stream) ?: compare_numbers(a->offset, b->offset);
}

/* -EBADMSG, here and below, means damage: it costs a chunk, not the log. */
static int read_exactly(const struct pts_log *log, void *out, size_t size, int64_t offset)
{
	ssize_t got = pread(log->fd, out, size, offset);

	if (got < 0)
		return -errno;
	return (size_t)got == size ? 0 : -EBADMSG;
}

static int check_header(const struct pts_log *log, int64_t offset,
			const struct pts_chunk_header *header)
{
	if (memcmp(header->magic, PTS_CHUNK_MAGIC, sizeof(header->magic)) != 0 ||
	    header->header_crc != pts_chunk_header_crc(header))
		return -EBADMSG;
	if (header->version > PTS_FORMAT_VERSION)
		return -EPROTONOSUPPORT;
	if (!header->rows || header->rows > PTS_CHUNK_MAX_ROWS || !header->raw_size ||
	    header->raw_size > PTS_CHUNK_MAX_BYTES || !header->stored_size ||
	    header->stored_size > PTS_CHUNK_MAX_BYTES ||
	    offset + (int64_t)sizeof(*header) + header->stored_size > log->length)
		return -EBADMSG;
	return 0;
}

static int read_header(const struct pts_log *log, int64_t offset, struct pts_chunk_header *header)
{
	return read_exactly(log, header, sizeof(*header), offset)
		       ?: check_header(log, offset, header);
}

/* Moves *offset on to the next sound header, or to the end of the log. */
static int skip_damage(const struct pts_log *log, int64_t *offset)
{
	struct pts_chunk_header header;
	char block[SEARCH_BLOCK + sizeof(header)];

	for (int64_t start = *offset + 1; start < log->length; start += SEARCH_BLOCK) {
		ssize_t size = pread(log->fd, block, sizeof(block), start);

		if (size < 0)
			return -errno;
		for (ssize_t at = 0; at + (ssize_t)sizeof(header) <= size; at++) {
			if (block[at] != PTS_CHUNK_MAGIC[0])
				continue;
			*offset = start + at;
			if (check_header(log, *offset,
					 memcpy(&header, block + at, sizeof(header))) != -EBADMSG)
				return 0;
		}
	}
	*offset = log->length;
	return 0;
}

int pts_log_add_damage(struct pts_log *log, int64_t offset)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	bool is_new;

	pthread_mutex_lock(&lock);

	bool is_kept = pts_table_obtain(&log->damaged, &offset, sizeof(offset), 0, &is_new);
	int64_t *slot = is_kept && is_new ? PTS_PUSH(&log->damage) : NULL;

	if (slot)
		*slot = offset;
	pthread_mutex_unlock(&lock);
	return is_new && !slot ? -ENOMEM : 0;
}

/* By the headers alone, since a small file can unpack to a great deal. */
static int count_definitions(struct pts_log *log, const struct pts_chunk_header *header)
{
	if (header->kind > PTS_KIND_COMM && header->kind != PTS_KIND_NOTE)
		return 0;
	log->definitions += header->rows;
	log->definition_bytes += header->raw_size;
	if (log->definitions > PTS_LOG_MAX_DEFINITIONS ||
	    log->definition_bytes > PTS_LOG_MAX_DEFINITION_BYTES)
		return -E2BIG;
	return 0;
}

static int index_chunks(struct pts_log *log)
{
	for (int64_t offset = 0; offset < log->length;) {
		struct pts_chunk_header header;
		int rc = read_header(log, offset, &header);

		if (rc == -EBADMSG) {
			rc = pts_log_add_damage(log, offset) ?: skip_damage(log, &offset);
			if (!rc)
				continue;
		}
		rc = rc ?: count_definitions(log, &header);
		if (rc)
			return rc;
		if (pts_layout_of(header.kind)) {
			struct chunk *chunk = PTS_PUSH(&log->chunks);

			if (!chunk)
				return -ENOMEM;
			chunk->stream =
				(struct pts_stream){ header.kind, header.process, header.tid };
			chunk->offset = offset;
			chunk->rows = header.rows;
		}
		offset += (int64_t)sizeof(header) + header.stored_size;
	}
	return 0;
}

static int index_streams(struct pts_log *log)
{
	if (log->chunks.count)
		qsort(log->chunks.items, log->chunks.count, sizeof(struct chunk), compare_chunks);
	for (size_t i = 0; i < log->chunks.count; i++) {
		const struct chunk *chunk = &log->chunks.items[i];

		if (i && !compare_streams(&chunk[-1].stream, &chunk->stream))
			continue;
		struct pts_stream *stream = PTS_PUSH(&log->streams);
		size_t *start = PTS_PUSH(&log->stream_starts);

		if (!stream || !start)
			return -ENOMEM;
		*stream = chunk->stream;
		*start = i;
	}
	return 0;
}

int pts_log_open(const char *path, struct pts_log **out, struct pts_err *err)
{
	PTS_AUTO(log) struct pts_log *log = calloc(1, sizeof(*log));
	struct stat status;

	if (!log)
		return pts_fail_memory(err);
	log->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (log->fd < 0 || fstat(log->fd, &status))
		return pts_fail(err, -errno, "cannot open %s: %m; check its permissions", path);
	log->length = status.st_size;
	log->path = strdup(path);
	if (!log->path)
		return pts_fail_memory(err);

	int rc = index_chunks(log) ?: index_streams(log);

	if (rc == -EPROTONOSUPPORT)
		return pts_fail(err, rc,
				"%s has a format newer than %d; read it with a newer ptsample",
				path, PTS_FORMAT_VERSION);
	if (rc == -E2BIG)
		return pts_fail(
			err, rc,
			"%s has more stack frames, threads and names than a log may; record a "
			"shorter run, or with a lower --rate",
			path);
	if (rc)
		return pts_fail(err, rc, "cannot read %s: %m", path);
	*out = PTS_MOVE(log);
	return 0;
}

void pts_log_free(struct pts_log *log)
{
	if (!log)
		return;
	pts_drop_fd(&log->fd);
	pts_table_clear(&log->damaged);
	free(log->chunks.items);
	free(log->streams.items);
	free(log->stream_starts.items);
	free(log->damage.items);
	free(log->path);
	free(log);
}

int64_t pts_log_length(const struct pts_log *log)
{
	return log->length;
}

size_t pts_log_streams(const struct pts_log *log, const struct pts_stream **streams)
{
	*streams = log->streams.items;
	return log->streams.count;
}

size_t pts_log_damage(const struct pts_log *log, const int64_t **offsets)
{
	*offsets = log->damage.items;
	return log->damage.count;
}

static size_t first_stream_from(const struct pts_log *log, struct pts_stream stream)
{
	size_t low = 0, high = log->streams.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_streams(&log->streams.items[middle], &stream) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t pts_log_streams_of(const struct pts_log *log, enum pts_kind kind, uint32_t process,
			  const struct pts_stream **streams)
{
	size_t first = first_stream_from(log, pts_stream_of(kind, process)), end = first;

	while (end < log->streams.count && log->streams.items[end].kind == kind &&
	       log->streams.items[end].process == process)
		end++;
	*streams = end > first ? &log->streams.items[first] : NULL;
	return end - first;
}

int64_t pts_log_rows_of(const struct pts_log *log, uint32_t process)
{
	int64_t rows = 0;

	for (uint32_t kind = 0; kind < PTS_KIND_LIMIT; kind++) {
		size_t index = first_stream_from(log, pts_stream_of(kind, process));
		size_t at = index < log->streams.count ? log->stream_starts.items[index] : SIZE_MAX;

		for (; at < log->chunks.count && log->chunks.items[at].stream.kind == kind &&
		       log->chunks.items[at].stream.process == process;
		     at++)
			rows += log->chunks.items[at].rows;
	}
	return rows;
}

static int check_chunk(const struct pts_log *log, int64_t offset)
{
	struct pts_chunk_header header;
	int rc = read_header(log, offset, &header);

	if (rc)
		return rc;
	PTS_AUTO(memory) uint8_t *stored = malloc(header.stored_size);

	if (!stored)
		return -ENOMEM;
	rc = read_exactly(log, stored, header.stored_size, offset + sizeof(header));
	return !rc && crc32(0, stored, header.stored_size) != header.body_crc ? -EBADMSG : rc;
}

int pts_log_check(struct pts_log *log, struct pts_err *err)
{
	PTS_EACH(chunk, &log->chunks) {
		int rc = chunk->stream.kind == PTS_KIND_EVENT ? 0 : check_chunk(log, chunk->offset);

		if (rc == -EBADMSG)
			rc = pts_log_add_damage(log, chunk->offset);
		if (rc)
			return pts_fail(err, rc, "cannot read %s: %m", log->path);
	}
	return 0;
}

struct pts_cursor *pts_cursor_open(struct pts_log *log, struct pts_stream stream)
{
	struct pts_cursor *cursor = calloc(1, sizeof(*cursor));
	size_t index = first_stream_from(log, stream);

	if (!cursor)
		return NULL;
	cursor->log = log;
	cursor->stream = stream;
	cursor->layout = pts_layout_of(stream.kind);
	cursor->next_chunk =
		index < log->streams.count ? log->stream_starts.items[index] : log->chunks.count;
	return cursor;
}

static void drop_chunk(struct pts_cursor *cursor)
{
	free(PTS_MOVE(cursor->body));
	free(PTS_MOVE(cursor->rows));
	cursor->row_count = cursor->next_row = 0;
}

void pts_cursor_free(struct pts_cursor *cursor)
{
	if (cursor)
		drop_chunk(cursor);
	free(cursor);
}

static int load_chunk(struct pts_cursor *cursor, int64_t offset)
{
	struct pts_chunk_header header;
	int rc = read_header(cursor->log, offset, &header);

	if (rc)
		return rc;
	PTS_AUTO(memory) uint8_t *stored = malloc(header.stored_size);

	cursor->body = malloc(header.raw_size);
	cursor->rows = malloc(header.rows * cursor->layout->row_size);
	if (!stored || !cursor->body || !cursor->rows)
		return -ENOMEM;
	rc = read_exactly(cursor->log, stored, header.stored_size, offset + sizeof(header));
	if (rc)
		return rc;
	if (crc32(0, stored, header.stored_size) != header.body_crc ||
	    ZSTD_decompress(cursor->body, header.raw_size, stored, header.stored_size) !=
		    header.raw_size ||
	    !pts_columns_decode(cursor->layout, cursor->body, header.raw_size, cursor->rows,
				header.rows))
		return -EBADMSG;
	pts_progress_read(header.stored_size);
	cursor->row_count = header.rows;
	cursor->skipped |= header.sequence != cursor->next_sequence;
	cursor->next_sequence = header.sequence + 1;
	return 0;
}

const void *pts_cursor_next(struct pts_cursor *cursor)
{
	struct pts_log *log = cursor->log;

	while (cursor->next_row == cursor->row_count) {
		drop_chunk(cursor);
		if (cursor->failure || cursor->next_chunk == log->chunks.count)
			return NULL;
		struct chunk *chunk = &log->chunks.items[cursor->next_chunk];

		if (compare_streams(&chunk->stream, &cursor->stream))
			return NULL;
		cursor->next_chunk++;
		cursor->failure = load_chunk(cursor, chunk->offset);
		if (cursor->failure == -EBADMSG)
			cursor->failure = pts_log_add_damage(log, chunk->offset);
	}
	return cursor->rows + cursor->next_row++ * cursor->layout->row_size;
}

bool pts_cursor_skipped(const struct pts_cursor *cursor)
{
	return cursor->skipped;
}

int pts_cursor_status(const struct pts_cursor *cursor, struct pts_err *err)
{
	if (cursor->failure)
		return pts_fail(err, cursor->failure, "cannot read %s: %m", cursor->log->path);
	return 0;
}
