/* Opens a log, and finds its streams, chunks and damage. */
#include <sys/param.h>

#include "base/lock.h"
#include "base/progress.h"
#include "recording/layout.h"
#include "recording/reader_private.h"

#define SEARCH_BLOCK 4096
/* Copying this many bytes costs about as much as a further system call. */
#define READ_AHEAD 4096

/* The bytes from which headers are taken while the log is indexed. */
struct window {
	int64_t from, size;
	size_t wanted; /* At most READ_AHEAD. */
	char bytes[READ_AHEAD];
};

static int compare_numbers(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static int compare_streams(const void *left, const void *right)
{
	const struct pts_stream *a = left, *b = right;

	return compare_numbers(a->kind, b->kind)       ?:
	       compare_numbers(a->process, b->process) ?:
							 compare_numbers(a->tid, b->tid);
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
	    offset + (int64_t)sizeof(*header) + header->stored_size > log->file.length)
		return -EBADMSG;
	return 0;
}

static int read_header(struct pts_log *log, struct window *window, int64_t offset,
		       struct pts_chunk_header *header)
{
	if (offset + (int64_t)sizeof(*header) > window->from + window->size) {
		window->from = offset;
		window->size = pts_log_file_read(&log->file, window->bytes, window->wanted, offset);
		if (window->size < (int64_t)sizeof(*header))
			return window->size < 0 ? (int)window->size : -EBADMSG;
	}
	memcpy(header, window->bytes + (offset - window->from), sizeof(*header));
	return check_header(log, offset, header);
}

int pts_log_read_chunk(struct pts_log *log, const struct pts_stream_index *index, int64_t offset,
		       struct pts_chunk_header *header, uint8_t **stored)
{
	struct window window;

	window.from = window.size = 0;
	window.wanted = MIN(sizeof(*header) + index->largest, READ_AHEAD);

	int rc = read_header(log, &window, offset, header);

	if (rc)
		return rc;
	*stored = malloc(header->stored_size);
	if (!*stored)
		return -ENOMEM;
	ssize_t size = header->stored_size, got = size;

	if (size <= window.size - (ssize_t)sizeof(*header))
		memcpy(*stored, window.bytes + sizeof(*header), size);
	else
		got = pts_log_file_read(&log->file, *stored, size,
					offset + (int64_t)sizeof(*header));
	if (got < 0)
		return (int)got;
	return got == size && crc32(0, *stored, size) == header->body_crc ? 0 : -EBADMSG;
}

/* Moves *offset on to the next sound header, or to the end of the log. */
static int skip_damage(struct pts_log *log, int64_t *offset)
{
	struct pts_chunk_header header;
	char block[SEARCH_BLOCK + sizeof(header)];

	for (int64_t start = *offset + 1; start < log->file.length; start += SEARCH_BLOCK) {
		ssize_t size = pts_log_file_read(&log->file, block, sizeof(block), start);

		if (size < 0)
			return (int)size;
		for (ssize_t at = 0; at + (ssize_t)sizeof(header) <= size; at++) {
			if (block[at] != PTS_CHUNK_MAGIC[0])
				continue;
			*offset = start + at;
			if (check_header(log, *offset,
					 memcpy(&header, block + at, sizeof(header))) != -EBADMSG)
				return 0;
		}
	}
	*offset = log->file.length;
	return 0;
}

int pts_log_add_damage(struct pts_log *log, int64_t offset)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	bool is_new;
	PTS_HOLD(&lock);

	bool is_kept = pts_table_obtain(&log->damaged, &offset, sizeof(offset), 0, &is_new);
	int64_t *slot = is_kept && is_new ? PTS_PUSH(&log->damage) : NULL;

	if (slot)
		*slot = offset;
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

static int index_chunk(struct pts_log *log, const struct pts_chunk_header *header, int64_t offset)
{
	const struct pts_stream stream = { header->kind, header->process, header->tid };

	if (!pts_layout_of(header->kind))
		return 0;
	struct pts_stream_index *index =
		pts_table_obtain(&log->indexes, &stream, sizeof(stream), sizeof(*index), NULL);

	if (!index)
		return -ENOMEM;
	index->rows += header->rows;
	index->largest = MAX(index->largest, header->stored_size);
	return pts_chunk_list_add(&index->chunks, offset);
}

static int index_chunks(struct pts_log *log)
{
	struct window window = { .wanted = READ_AHEAD };

	for (int64_t offset = 0; offset < log->file.length;) {
		struct pts_chunk_header header;
		int rc = read_header(log, &window, offset, &header);

		if (rc == -EBADMSG) {
			rc = pts_log_add_damage(log, offset) ?: skip_damage(log, &offset);
			if (!rc)
				continue;
		}
		rc = rc ?: count_definitions(log, &header);
		rc = rc ?: index_chunk(log, &header, offset);
		if (rc)
			return rc;
		offset += (int64_t)sizeof(header) + header.stored_size;
	}
	return 0;
}

static int list_streams(struct pts_log *log)
{
	struct pts_stream *stream = PTS_EXTEND(&log->streams, pts_table_count(&log->indexes));

	if (!stream)
		return -ENOMEM;
	PTS_TABLE_EACH(struct pts_stream_index, index, &log->indexes)
		*stream++ = *(const struct pts_stream *)pts_table_key(index);
	qsort(log->streams.items, log->streams.count, sizeof(*stream), compare_streams);
	pts_progress_add(0);
	return 0;
}

int pts_log_open(const char *path, struct pts_log **out, struct pts_err *err)
{
	PTS_AUTO(log) struct pts_log *log = calloc(1, sizeof(*log));

	if (!log)
		return pts_fail_memory(err);

	int rc = pts_log_file_open(&log->file, path);

	if (rc)
		return pts_fail(err, rc, "cannot open %s: %m; check its permissions", path);
	rc = index_chunks(log) ?: list_streams(log);
	if (rc == -ENOSPC)
		return pts_fail(err, rc,
				"no room for the index of %s; point TMPDIR to a larger disk", path);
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
	pts_log_file_release(&log->file);
	PTS_TABLE_EACH(struct pts_stream_index, index, &log->indexes)
		pts_chunk_list_release(&index->chunks);
	pts_table_clear(&log->indexes);
	pts_table_clear(&log->damaged);
	free(log->streams.items);
	free(log->damage.items);
	free(log);
}

int64_t pts_log_length(const struct pts_log *log)
{
	return log->file.length;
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

static const struct pts_stream_index *index_of(const struct pts_log *log,
					       const struct pts_stream *stream)
{
	return pts_table_find(&log->indexes, stream, sizeof(*stream));
}

int64_t pts_log_rows_in(const struct pts_log *log, const struct pts_stream *stream)
{
	return index_of(log, stream)->rows;
}

int64_t pts_log_rows_of(const struct pts_log *log, uint32_t process)
{
	int64_t rows = 0;

	for (uint32_t kind = 0; kind < PTS_KIND_LIMIT; kind++) {
		const struct pts_stream *streams;
		size_t count = pts_log_streams_of(log, kind, process, &streams);

		for (size_t i = 0; i < count; i++)
			rows += pts_log_rows_in(log, &streams[i]);
	}
	return rows;
}

static int check_chunks(struct pts_log *log, const struct pts_stream_index *index)
{
	for (struct pts_chunk_place place = { 0 };;) {
		PTS_AUTO(memory) uint8_t *stored = NULL;
		struct pts_chunk_header header;
		int64_t offset;
		int rc = pts_chunk_list_next(&index->chunks, &place, &offset);

		if (rc || offset < 0)
			return rc;
		rc = pts_log_read_chunk(log, index, offset, &header, &stored);
		if (rc == -EBADMSG)
			rc = pts_log_add_damage(log, offset);
		if (rc)
			return rc;
	}
}

int pts_log_check(struct pts_log *log, struct pts_err *err)
{
	int rc = 0;

	PTS_EACH(stream, &log->streams)
		if (!rc && stream->kind != PTS_KIND_EVENT && !index_of(log, stream)->was_read)
			rc = check_chunks(log, index_of(log, stream));
	return rc ? pts_fail(err, rc, "cannot read %s: %m", log->file.path) : 0;
}
