/*
 * The model, the merge, the matching, the virtual tables and the views. The input is a list of
 * edits to the rows of the fixture. The real writer stores the result, so the logs are sound in
 * form and may say anything.
 */
#include "base/array.h"
#include "recording/layout.h"
#include "recording/reader.h"
#include "recording/writer.h"
#include "tests/fuzz/folder.h"

#define MAX_ROWS 1024 /* Of one kind. */
#define MAX_COLUMNS 32

static const char *const logs[] = { PTS_JOB_LOG, FUZZ_NODE_LOG, "node-other.ptlog" };

struct row {
	unsigned log; /* Past the last, the row is left out. */
	struct pts_stream stream;
	int64_t fields[MAX_COLUMNS];
};

struct rows {
	size_t count;
	struct row items[MAX_ROWS];
};

struct edit {
	uint8_t verb, kind, row, column;
	int32_t value;
};

enum verb {
	SET_SMALL,
	SET_EXTREME,
	ADD,
	COPY_FIELD,
	REPEAT,
	DROP,
	MOVE_ROW,
	MOVE_PROCESS,
	VERBS
};

static struct rows original[PTS_KIND_LIMIT], edited[PTS_KIND_LIMIT];
static struct fuzz_file profile;

static void *field_of(struct row *row, const struct pts_column *column)
{
	return (char *)row->fields + column->offset;
}

/* Naming addresses from this machine's libraries would take most of the time. */
static void keep_row(unsigned log, struct pts_stream stream, const void *fields)
{
	const struct pts_layout *layout = pts_layout_of(stream.kind);
	struct row *row = &original[stream.kind].items[original[stream.kind].count++];

	*row = (struct row){ log, stream };
	memcpy(row->fields, fields, layout->row_size);
	for (size_t c = 0; c < layout->column_count; c++) {
		struct pts_bytes *text = field_of(row, &layout->columns[c]);

		if (layout->columns[c].coding != PTS_CODING_BYTES)
			continue;
		text->data = memcpy(malloc(text->size + 1), text->data, text->size + 1);
	}

	struct pts_object_row *object = (void *)row->fields;

	if (stream.kind == PTS_KIND_OBJECT && !access(object->path.data, F_OK)) {
		*(char *)object->path.data = '_';
		memset((char *)object->build_id.data, '0', object->build_id.size);
	}
}

static void load_log(unsigned index, const char *path)
{
	PTS_AUTO(log) struct pts_log *log = NULL;
	const struct pts_stream *streams;
	struct pts_err err;

	if (pts_log_open(path, &log, &err))
		abort();
	for (size_t i = 0; i < pts_log_streams(log, &streams); i++) {
		PTS_AUTO(cursor) struct pts_cursor *cursor = pts_cursor_open(log, streams[i]);

		for (const void *fields; (fields = pts_cursor_next(cursor));)
			keep_row(index, streams[i], fields);
	}
}

static void change_field(struct row *row, struct row *other, struct edit edit)
{
	static const int64_t extremes[] = {
		INT64_MIN, INT64_MAX,	  INT32_MIN,	    INT32_MAX,
		1 << 26,   (1 << 26) - 1, INT64_C(1) << 60, UINT32_MAX
	};
	static const char *const texts[] = {
		"",    "MPI_Init", "MPI_Finalize",	 "MPI_Recv", "none",
		"off", "[vdso]",   "libptsample-mpi.so", "\xff\xc3", "a;b\n\x1b%s'\""
	};
	const struct pts_layout *layout = pts_layout_of(row->stream.kind);
	const struct pts_column *column = &layout->columns[edit.column % layout->column_count];
	uint64_t *number = field_of(row, column);
	uint32_t value = edit.value;

	if (column->coding == PTS_CODING_BYTES)
		*(struct pts_bytes *)number = pts_text(texts[value % PTS_COUNT(texts)]);
	else if (edit.verb == SET_SMALL)
		*number = edit.value % 16;
	else if (edit.verb == SET_EXTREME)
		*number = extremes[value % PTS_COUNT(extremes)];
	else if (edit.verb == ADD)
		*number += edit.value;
	else
		*number = *(uint64_t *)field_of(other, column);
}

/* To another node, which gets a copy of the rows about the node as a whole. */
static void move_process(uint32_t process)
{
	for (struct rows *rows = edited; rows < edited + PTS_KIND_LIMIT; rows++)
		for (size_t i = 0, count = rows->count; i < count; i++) {
			struct row *row = &rows->items[i];

			if (row->log == 1 && !row->stream.process && rows->count < MAX_ROWS) {
				rows->items[rows->count] = *row;
				rows->items[rows->count++].log = 2;
			} else if (row->log == 1 && row->stream.process == process) {
				row->log = 2;
			}
		}
}

static void apply(struct edit edit)
{
	enum pts_kind kind = edit.kind % (PTS_KIND_LIMIT - 1) + 1;
	struct rows *rows = &edited[kind];
	uint32_t value = edit.value;

	if (!rows->count)
		rows->items[rows->count++] = (struct row){ 1, { kind } };
	struct row *row = &rows->items[edit.row % rows->count];

	edit.verb %= VERBS;
	if (edit.verb == REPEAT && rows->count < MAX_ROWS)
		rows->items[rows->count++] = *row;
	else if (edit.verb == DROP)
		row->log = PTS_COUNT(logs);
	else if (edit.verb == MOVE_ROW && value % 8)
		row->stream.process = value / 8 % 6;
	else if (edit.verb == MOVE_ROW)
		row->stream.tid = value / 8;
	else if (edit.verb == MOVE_PROCESS && edit.column % 8 == 0)
		move_process(row->stream.process);
	else
		change_field(row, &rows->items[value % rows->count], edit);
}

static void write_log(unsigned log)
{
	PTS_AUTO(writer) struct pts_writer *writer = NULL;
	const char *path = fuzz_path(logs[log]);
	struct pts_err err;

	unlink(path);
	for (struct rows *rows = edited; rows < edited + PTS_KIND_LIMIT; rows++)
		PTS_EACH(row, rows) {
			if (row->log != log)
				continue;
			if (!writer && pts_writer_create(path, &writer, &err))
				abort();
			pts_writer_append(writer, row->stream, row->fields);
		}
	if (writer && pts_writer_flush(writer, &err))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct edit edit;
	uint16_t choice;

	if (!profile.data) {
		profile = fuzz_load(FUZZ_FIXTURE "profile.db");
		load_log(0, FUZZ_FIXTURE PTS_JOB_LOG);
		load_log(1, FUZZ_FIXTURE FUZZ_NODE_LOG);
	}
	if (size < sizeof(choice))
		return 0;
	memcpy(&choice, data, sizeof(choice));
	for (size_t kind = 0; kind < PTS_KIND_LIMIT; kind++)
		memcpy(&edited[kind], &original[kind],
		       offsetof(struct rows, items) + original[kind].count * sizeof(struct row));
	for (size_t at = sizeof(choice); at + sizeof(edit) <= size; at += sizeof(edit)) {
		memcpy(&edit, data + at, sizeof(edit));
		apply(edit);
	}
	for (unsigned log = 0; log < PTS_COUNT(logs); log++)
		write_log(log);
	fuzz_store("profile.db", profile); /* It is stale now, but has the program's names. */
	fuzz_read_folder(choice);
	return 0;
}
