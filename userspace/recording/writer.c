#include "recording/writer.h"

#include <zstd.h>

#include "base/array.h"
#include "base/table.h"
#include "recording/chunk.h"
#include "recording/columns.h"

#define COMPRESSION_LEVEL 1
/* Long enough for a command line; two of these and a full chunk of numbers fit the format. */
#define MAX_STRING_SIZE (2 << 20)
#define FULL_TEXT_SIZE (1 << 20)

/* The rows of one stream that wait to be written. */
struct pending {
	struct pts_stream stream;
	uint32_t sequence;
	PTS_ARRAY(char) rows;
	size_t count, text_size;
	PTS_ARRAY(char *) strings; /* The copies that the rows point to. */
};

struct pts_writer {
	FILE *file;
	char *path;
	ZSTD_CCtx *compressor;
	struct pts_table streams;
	struct pending *latest; /* Rows come in runs, so this saves most look-ups. */
	PTS_ARRAY(struct pending *) waiting[PTS_KIND_LIMIT];
	int failure;
};

int pts_writer_create(const char *path, struct pts_writer **out, struct pts_err *err)
{
	PTS_AUTO(writer) struct pts_writer *writer = calloc(1, sizeof(*writer));

	if (!writer)
		return pts_fail_memory(err);
	writer->path = strdup(path);
	writer->compressor = ZSTD_createCCtx();
	if (!writer->path || !writer->compressor)
		return pts_fail_memory(err);
	writer->file = fopen(path, "wxe");
	if (!writer->file)
		return pts_fail(err, -errno, "cannot create %s: %m", path);
	*out = PTS_MOVE(writer);
	return 0;
}

static void drop_rows(struct pending *pending)
{
	PTS_EACH(string, &pending->strings)
		free(*string);
	free(pending->strings.items);
	free(pending->rows.items);
	*pending = (struct pending){ .stream = pending->stream, .sequence = pending->sequence };
}

void pts_writer_free(struct pts_writer *writer)
{
	if (!writer)
		return;
	PTS_TABLE_EACH(struct pending, pending, &writer->streams)
		drop_rows(pending);
	pts_table_clear(&writer->streams);
	for (size_t kind = 0; kind < PTS_KIND_LIMIT; kind++)
		free(writer->waiting[kind].items);
	if (writer->file)
		fclose(writer->file);
	ZSTD_freeCCtx(writer->compressor);
	free(writer->path);
	free(writer);
}

static struct pts_chunk_header describe(const struct pending *pending, size_t row_size)
{
	struct pts_chunk_header header = {
		.magic = PTS_CHUNK_MAGIC,
		.version = PTS_FORMAT_VERSION,
		.kind = pending->stream.kind,
		.process = pending->stream.process,
		.tid = pending->stream.tid,
		.first_time = INT64_MAX,
		.last_time = INT64_MIN,
		.sequence = pending->sequence,
		.rows = pending->count,
	};

	for (size_t i = 0; i < pending->count; i++) {
		int64_t time = *(const int64_t *)(pending->rows.items + i * row_size);

		if (time < header.first_time)
			header.first_time = time;
		if (time > header.last_time)
			header.last_time = time;
	}
	return header;
}

static int write_chunk(struct pts_writer *writer, const struct pending *pending)
{
	const struct pts_layout *layout = pts_layout_of(pending->stream.kind);
	size_t raw_bound = pts_columns_bound(layout, pending->count, pending->text_size);
	size_t stored_bound = ZSTD_compressBound(raw_bound);
	PTS_AUTO(memory) uint8_t *raw = malloc(raw_bound + stored_bound);

	if (!raw)
		return -ENOMEM;
	uint8_t *stored = raw + raw_bound;
	struct pts_chunk_header header = describe(pending, layout->row_size);

	header.raw_size = pts_columns_encode(layout, pending->rows.items, pending->count, raw);
	size_t size = ZSTD_compressCCtx(writer->compressor, stored, stored_bound, raw,
					header.raw_size, COMPRESSION_LEVEL);
	if (ZSTD_isError(size))
		return -ENOMEM;
	header.stored_size = size;
	header.body_crc = crc32(0, stored, size);
	header.header_crc = pts_chunk_header_crc(&header);
	if (fwrite(&header, sizeof(header), 1, writer->file) != 1 ||
	    fwrite(stored, size, 1, writer->file) != 1)
		return -errno;
	return 0;
}

/* Lower kinds go first, so that even a torn log defines whatever its rows refer to. */
static void write_kinds_up_to(struct pts_writer *writer, uint32_t last_kind)
{
	for (uint32_t kind = 0; kind <= last_kind; kind++) {
		PTS_EACH(pending, &writer->waiting[kind]) {
			if (!writer->failure)
				writer->failure = write_chunk(writer, *pending);
			(*pending)->sequence++;
			drop_rows(*pending);
		}
		writer->waiting[kind].count = 0;
	}
	/* Half a chunk left in the buffer would look like damage in a log that is live or killed.
	 */
	if (!writer->failure && fflush(writer->file))
		writer->failure = -errno;
}

static bool copy_strings(struct pending *pending, const struct pts_layout *layout, char *row)
{
	for (size_t c = 0; c < layout->column_count; c++) {
		if (layout->columns[c].coding != PTS_CODING_BYTES)
			continue;
		struct pts_bytes *bytes = (void *)(row + layout->columns[c].offset);

		if (!bytes->size)
			continue;
		if (bytes->size > MAX_STRING_SIZE)
			bytes->size = MAX_STRING_SIZE;
		char **copy = PTS_PUSH(&pending->strings);

		if (!copy || !(*copy = malloc(bytes->size)))
			return false;
		bytes->data = memcpy(*copy, bytes->data, bytes->size);
		pending->text_size += bytes->size;
	}
	return true;
}

static struct pending *pending_of(struct pts_writer *writer, struct pts_stream stream)
{
	struct pending *pending = writer->latest;

	if (!pending || memcmp(&pending->stream, &stream, sizeof(stream)) != 0)
		pending = pts_table_obtain(&writer->streams, &stream, sizeof(stream),
					   sizeof(*pending), NULL);
	if (pending && !pending->count) {
		struct pending **slot = PTS_PUSH(&writer->waiting[stream.kind]);

		if (!slot)
			return NULL;
		*slot = pending;
		pending->stream = stream;
	}
	writer->latest = pending;
	return pending;
}

void pts_writer_append(struct pts_writer *writer, struct pts_stream stream, const void *row)
{
	if (writer->failure)
		return;
	const struct pts_layout *layout = pts_layout_of(stream.kind);
	struct pending *pending = pending_of(writer, stream);
	char *copy = pending ? PTS_EXTEND(&pending->rows, layout->row_size) : NULL;

	if (!copy || !copy_strings(pending, layout, memcpy(copy, row, layout->row_size))) {
		writer->failure = -ENOMEM;
		return;
	}
	if (++pending->count == PTS_CHUNK_MAX_ROWS || pending->text_size >= FULL_TEXT_SIZE)
		write_kinds_up_to(writer, stream.kind);
}

int pts_writer_flush(struct pts_writer *writer, struct pts_err *err)
{
	write_kinds_up_to(writer, PTS_KIND_LIMIT - 1);
	if (writer->failure)
		return pts_fail(err, writer->failure,
				"cannot write %s: %m; make room, or record elsewhere with -o",
				writer->path);
	return 0;
}
