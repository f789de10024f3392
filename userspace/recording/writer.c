#include "recording/writer.h"

#include <sys/param.h>

#include "base/array.h"
#include "base/lock.h"
#include "base/table.h"
#include "recording/chunk.h"
#include "recording/columns.h"
#include "recording/compressors.h"

/* Long enough for a command line; two of these and a full chunk of numbers fit the format. */
#define MAX_STRING_SIZE (2 << 20)
#define FULL_TEXT_SIZE (1 << 20)
/* Of all streams of a process together. Encoding passes over them once a column, in the cache. */
#define MOST_WAITING_BYTES (384 << 10)

/* The rows of one stream that wait to be written. */
struct pending {
	struct pts_stream stream;
	uint32_t sequence;
	PTS_ARRAY(char) rows;
	size_t row_size, count, text_size;
	bool has_text;
	int64_t first_time, last_time;
	PTS_ARRAY(char *) strings; /* The copies that the rows point to. */
};

/* The trunk has the rows about the node and those that introduce processes; branches the rest. */
struct pts_writer {
	struct log *log;
	uint32_t process; /* 0 in the trunk. */
	bool retired;
	struct pts_table streams;
	struct pending *latest;		     /* Rows come in runs, so this saves most look-ups. */
	PTS_ARRAY(struct pending *) waiting; /* In the order of kinds. */
	size_t waiting_bytes;
	PTS_ARRAY(uint8_t) sealed; /* Whole chunks. */
};

struct log {
	pthread_mutex_t lock; /* For the file, the trunk and the table of branches. */
	FILE *file;
	char *path;
	struct pts_writer trunk;
	struct pts_table branches; /* By process. */
	struct pts_compressors compressors;
	_Atomic int failure;
	_Atomic int64_t rows[PTS_KIND_LIMIT], bytes[PTS_KIND_LIMIT];
};

int pts_writer_create(const char *path, struct pts_writer **out, struct pts_err *err)
{
	struct log *log = calloc(1, sizeof(*log));

	if (!log)
		return pts_fail_memory(err);
	PTS_AUTO(writer) struct pts_writer *writer = &log->trunk;

	writer->log = log;
	log->path = strdup(path);
	if (!log->path)
		return pts_fail_memory(err);
	log->file = fopen(path, "wxe");
	if (!log->file)
		return pts_fail(err, -errno, "cannot create %s: %m", path);
	*out = PTS_MOVE(writer);
	return 0;
}

static void fail(struct log *log, int code)
{
	if (code && !log->failure)
		log->failure = code;
}

static void drop_rows(struct pending *pending)
{
	PTS_EACH(string, &pending->strings)
		free(*string);
	free(pending->strings.items);
	free(pending->rows.items);
	*pending = (struct pending){ .stream = pending->stream, .sequence = pending->sequence };
}

static void release(struct pts_writer *writer)
{
	PTS_TABLE_EACH(struct pending, pending, &writer->streams)
		drop_rows(pending);
	pts_table_clear(&writer->streams);
	free(writer->waiting.items);
	free(writer->sealed.items);
}

void pts_writer_free(struct pts_writer *writer)
{
	if (!writer)
		return;
	struct log *log = writer->log;

	release(writer);
	PTS_TABLE_EACH(struct pts_writer, branch, &log->branches)
		release(branch);
	pts_table_clear(&log->branches);
	if (log->file)
		fclose(log->file);
	pts_compressors_release(&log->compressors);
	free(log->path);
	free(log);
}

static struct pts_chunk_header describe(const struct pending *pending)
{
	return (struct pts_chunk_header){
		.magic = PTS_CHUNK_MAGIC,
		.version = PTS_FORMAT_VERSION,
		.kind = pending->stream.kind,
		.process = pending->stream.process,
		.tid = pending->stream.tid,
		.first_time = pending->first_time,
		.last_time = pending->last_time,
		.sequence = pending->sequence,
		.rows = pending->count,
	};
}

static int seal_chunk(struct pts_writer *writer, const struct pending *pending)
{
	struct pts_chunk_header header = describe(pending);
	const struct pts_layout *layout = pts_layout_of(header.kind);
	size_t raw_bound = pts_columns_bound(layout, pending->count, pending->text_size);
	PTS_AUTO(memory) uint8_t *raw = malloc(raw_bound + ZSTD_compressBound(raw_bound));

	if (!raw)
		return -ENOMEM;
	uint8_t *stored = raw + raw_bound;

	header.raw_size = pts_columns_encode(layout, pending->rows.items, pending->count, raw);
	size_t size = pts_compressors_pack(&writer->log->compressors, raw, header.raw_size, stored);

	if (!size)
		return -ENOMEM;
	writer->log->rows[pending->stream.kind] += header.rows;
	writer->log->bytes[pending->stream.kind] += (int64_t)(sizeof(header) + size);
	header.stored_size = size;
	header.body_crc = crc32(0, stored, size);
	header.header_crc = pts_chunk_header_crc(&header);

	uint8_t *chunk = PTS_EXTEND(&writer->sealed, sizeof(header) + size);

	if (!chunk)
		return -ENOMEM;
	memcpy(mempcpy(chunk, &header, sizeof(header)), stored, size);
	return 0;
}

/*
 * Lower kinds go first, so that even a torn log defines whatever its rows refer to. A tick goes
 * last, as it vouches for all of its flush.
 */
static uint32_t turn_of(uint32_t kind)
{
	return kind == PTS_KIND_TICK ? PTS_KIND_LIMIT : kind;
}

static void seal_kinds_up_to(struct pts_writer *writer, uint32_t last_kind)
{
	struct pending **waiting = writer->waiting.items;
	size_t done = 0;

	if (!writer->waiting.count)
		return;
	for (; done < writer->waiting.count &&
	       turn_of(waiting[done]->stream.kind) <= turn_of(last_kind);
	     done++) {
		struct pending *pending = waiting[done];

		if (!writer->log->failure)
			fail(writer->log, seal_chunk(writer, pending));
		writer->waiting_bytes -= pending->rows.count;
		pending->sequence++;
		drop_rows(pending);
	}
	writer->waiting.count -= done;
	memmove(waiting, waiting + done, writer->waiting.count * sizeof(struct pending *));
}

void pts_writer_seal(struct pts_writer *branch)
{
	seal_kinds_up_to(branch, PTS_KIND_LIMIT);
}

static void write_sealed(struct pts_writer *writer)
{
	struct log *log = writer->log;

	if (writer->sealed.count && !log->failure &&
	    fwrite(writer->sealed.items, writer->sealed.count, 1, log->file) != 1)
		fail(log, -errno);
	free(PTS_MOVE(writer->sealed.items));
	writer->sealed.count = writer->sealed.capacity = 0;
}

static void write_trunk_up_to(struct log *log, uint32_t last_kind)
{
	seal_kinds_up_to(&log->trunk, last_kind);
	write_sealed(&log->trunk);
}

/* Half a chunk left in the buffer would look like damage in a log that is live or killed. */
static void empty_buffer(struct log *log)
{
	if (!log->failure && fflush(log->file))
		fail(log, -errno);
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

static bool start_chunk(struct pts_writer *writer, struct pending *pending,
			struct pts_stream stream)
{
	const struct pts_layout *layout = pts_layout_of(stream.kind);
	struct pending **slot = PTS_PUSH(&writer->waiting);

	if (!slot)
		return false;
	for (;
	     slot > writer->waiting.items && turn_of(slot[-1]->stream.kind) > turn_of(stream.kind);
	     slot--)
		*slot = slot[-1];
	*slot = pending;
	pending->stream = stream;
	pending->row_size = layout->row_size;
	pending->first_time = INT64_MAX;
	pending->last_time = INT64_MIN;
	for (size_t c = 0; c < layout->column_count; c++)
		pending->has_text |= layout->columns[c].coding == PTS_CODING_BYTES;
	return true;
}

static bool is_of_stream(const struct pending *pending, struct pts_stream stream)
{
	return pending->stream.kind == stream.kind && pending->stream.tid == stream.tid &&
	       pending->stream.process == stream.process;
}

static struct pending *pending_of(struct pts_writer *writer, struct pts_stream stream)
{
	struct pending *pending = writer->latest;

	if (!pending || !is_of_stream(pending, stream))
		pending = pts_table_obtain(&writer->streams, &stream, sizeof(stream),
					   sizeof(*pending), NULL);
	if (pending && !pending->count && !start_chunk(writer, pending, stream))
		return NULL;
	return writer->latest = pending;
}

static bool copy_row(struct pending *pending, const void *row)
{
	int64_t time = *(const int64_t *)row;
	char *copy;

	if (pending->rows.capacity - pending->rows.count >= pending->row_size) {
		copy = pending->rows.items + pending->rows.count;
		pending->rows.count += pending->row_size;
	} else if (!(copy = PTS_EXTEND(&pending->rows, pending->row_size))) {
		return false;
	}
	memcpy(copy, row, pending->row_size);
	pending->first_time = MIN(pending->first_time, time);
	pending->last_time = MAX(pending->last_time, time);
	return !pending->has_text ||
	       copy_strings(pending, pts_layout_of(pending->stream.kind), copy);
}

/* True if it is time to write. */
static bool add_row(struct pts_writer *writer, struct pts_stream stream, const void *row)
{
	struct pending *pending = pending_of(writer, stream);

	if (!pending || !copy_row(pending, row)) {
		fail(writer->log, -ENOMEM);
		return false;
	}
	writer->waiting_bytes += pending->row_size;
	return ++pending->count == PTS_CHUNK_MAX_ROWS || pending->text_size >= FULL_TEXT_SIZE ||
	       (writer->process && writer->waiting_bytes >= MOST_WAITING_BYTES);
}

static void append_to_trunk(struct log *log, struct pts_stream stream, const void *row)
{
	PTS_HOLD(&log->lock);

	if (!add_row(&log->trunk, stream, row))
		return;
	write_trunk_up_to(log, stream.kind);
	empty_buffer(log);
}

static void write_branch(struct pts_writer *branch)
{
	pts_writer_seal(branch);

	PTS_HOLD(&branch->log->lock);

	write_trunk_up_to(branch->log, PTS_KIND_PROCESS);
	write_sealed(branch);
	empty_buffer(branch->log);
}

struct pts_writer *pts_writer_branch(struct pts_writer *writer, uint32_t process)
{
	struct log *log = writer->log;
	PTS_HOLD(&log->lock);
	struct pts_writer *branch =
		pts_table_obtain(&log->branches, &process, sizeof(process), sizeof(*branch), NULL);

	if (branch && !branch->log)
		*branch = (struct pts_writer){ .log = log, .process = process };
	return branch;
}

struct pts_writer_tally pts_writer_tally(const struct pts_writer *writer, enum pts_kind kind)
{
	return (struct pts_writer_tally){ writer->log->rows[kind], writer->log->bytes[kind] };
}

void pts_writer_forget_threads(struct pts_writer *branch, const struct pts_table *living)
{
	if (pts_table_count(&branch->streams) <= PTS_WRITER_MOST_STREAMS)
		return;
	branch->latest = NULL;
	PTS_TABLE_EACH(struct pending, pending, &branch->streams) {
		uint32_t tid = pending->stream.tid;

		if (tid && !pending->count && !pts_table_find(living, &tid, sizeof(tid)))
			pts_table_remove(&branch->streams, pending);
	}
}

size_t pts_writer_streams(const struct pts_writer *writer)
{
	size_t count = pts_table_count(&writer->log->trunk.streams);

	PTS_TABLE_EACH(struct pts_writer, branch, &writer->log->branches)
		count += pts_table_count(&branch->streams);
	return count;
}

void pts_writer_retire(struct pts_writer *branch)
{
	branch->retired = true;
}

void pts_writer_append(struct pts_writer *writer, struct pts_stream stream, const void *row)
{
	struct log *log = writer->log;

	if (log->failure)
		return;
	if (!stream.process || stream.kind <= PTS_KIND_PROCESS) {
		append_to_trunk(log, stream, row);
		return;
	}
	if (writer->process != stream.process)
		writer = pts_writer_branch(writer, stream.process);
	if (!writer)
		fail(log, -ENOMEM);
	else if (add_row(writer, stream, row))
		write_branch(writer);
}

/* Takes as many as go on with the latest chunk, and neither fill it nor make it grow. */
static size_t continue_events(struct pts_writer *branch, struct pts_stream stream,
			      const struct pts_event_row *rows, size_t count)
{
	struct pending *pending = branch->process ? branch->latest : NULL;

	if (!pending || !pending->count || !is_of_stream(pending, stream))
		return 0;
	size_t room = MIN(pending->rows.capacity - pending->rows.count,
			  MOST_WAITING_BYTES - 1 - branch->waiting_bytes);
	int64_t first = pending->first_time, last = pending->last_time;

	count = MIN(count, MIN(room / sizeof(*rows), PTS_CHUNK_MAX_ROWS - 1 - pending->count));
	for (size_t i = 0; i < count; i++) {
		first = MIN(first, rows[i].time);
		last = MAX(last, rows[i].time);
	}
	memcpy(pending->rows.items + pending->rows.count, rows, count * sizeof(*rows));
	pending->first_time = first;
	pending->last_time = last;
	pending->count += count;
	pending->rows.count += count * sizeof(*rows);
	branch->waiting_bytes += count * sizeof(*rows);
	return count;
}

void pts_writer_append_events(struct pts_writer *writer, struct pts_stream stream,
			      const struct pts_event_row *rows, size_t count)
{
	for (size_t done = 0; done < count;) {
		pts_writer_append(writer, stream, &rows[done++]);
		done += continue_events(writer, stream, rows + done, count - done);
	}
}

static void forget(struct pts_writer *branch)
{
	struct log *log = branch->log;
	const struct pts_stream stream = pts_stream_of(PTS_KIND_PROCESS, branch->process);
	struct pending *programs = pts_table_find(&log->trunk.streams, &stream, sizeof(stream));

	if (programs)
		pts_table_remove(&log->trunk.streams, programs);
	log->trunk.latest = NULL;
	release(branch);
	pts_table_remove(&log->branches, branch);
}

int pts_writer_flush(struct pts_writer *writer, struct pts_err *err)
{
	struct log *log = writer->log;

	write_trunk_up_to(log, PTS_KIND_PROCESS);
	PTS_TABLE_EACH(struct pts_writer, branch, &log->branches) {
		pts_writer_seal(branch);
		write_sealed(branch);
		if (branch->retired)
			forget(branch);
	}
	write_trunk_up_to(log, PTS_KIND_LIMIT);
	empty_buffer(log);
	if (log->failure)
		return pts_fail(err, log->failure,
				"cannot write %s: %m; make room, or record elsewhere with -o",
				log->path);
	return 0;
}
