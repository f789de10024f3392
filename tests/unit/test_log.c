#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <fcntl.h>
#include <limits.h>

#include "recording/chunk.h"
#include "recording/columns.h"
#include "recording/decoder.h"
#include "recording/reader.h"
#include "recording/writer.h"

#define FLUSHES 3
#define PAIRS_PER_FLUSH 100

static char path[PATH_MAX];
static struct pts_err err;

static int name_log(void **state)
{
	(void)state;
	snprintf(path, sizeof(path), "/tmp/ptsample-test-log-%d", getpid());
	return 0;
}

static int remove_log(void **state)
{
	(void)state;
	return unlink(path);
}

static struct pts_writer *create(void)
{
	struct pts_writer *writer = NULL;

	assert_int_equal(pts_writer_create(path, &writer, &err), 0);
	return writer;
}

static struct pts_log *open_log(void)
{
	struct pts_log *log = NULL;

	assert_int_equal(pts_log_open(path, &log, &err), 0);
	return log;
}

/* Three chunks whose rows count their messages from 0. ends[i] is where chunk i ends. */
static void write_pairs(int64_t ends[FLUSHES])
{
	PTS_AUTO(writer) struct pts_writer *writer = create();

	for (int64_t flush = 0, n = 0; flush < FLUSHES; flush++) {
		for (int i = 0; i < PAIRS_PER_FLUSH; i++, n++)
			pts_writer_append(writer, pts_stream_of(PTS_KIND_PAIR, 1),
					  &(struct pts_pair_row){ n * 7, n % 5, n, n * n });
		assert_int_equal(pts_writer_flush(writer, &err), 0);
		PTS_AUTO(log) struct pts_log *log = open_log();

		ends[flush] = pts_log_length(log);
	}
}

struct reading {
	int64_t rows, last_messages;
	size_t damaged;
	bool skipped;
};

static struct reading read_pairs(void)
{
	PTS_AUTO(log) struct pts_log *log = open_log();
	PTS_AUTO(cursor)
	struct pts_cursor *cursor = pts_cursor_open(log, pts_stream_of(PTS_KIND_PAIR, 1));
	struct reading reading = { 0 };
	const int64_t *offsets;

	for (const struct pts_pair_row *row; (row = pts_cursor_next(cursor)); reading.rows++) {
		assert_int_equal(row->bytes, row->messages * row->messages);
		reading.last_messages = row->messages;
	}
	assert_int_equal(pts_cursor_status(cursor, &err), 0);
	reading.damaged = pts_log_damage(log, &offsets);
	reading.skipped = pts_cursor_skipped(cursor);
	return reading;
}

static void overwrite(int64_t offset, const void *bytes, size_t size)
{
	PTS_AUTO(fd) int fd = open(path, O_WRONLY);

	assert_int_equal(pwrite(fd, bytes, size, offset), size);
}

static void read_back(int64_t offset, void *bytes, size_t size)
{
	PTS_AUTO(fd) int fd = open(path, O_RDONLY);

	assert_int_equal(pread(fd, bytes, size, offset), size);
}

static void extreme_numbers_and_binary_strings_come_back(void **state)
{
	const struct pts_object_row rows[] = {
		{ INT64_MIN, INT64_MAX, -1, 0, { "a\0b", 3 }, { "", 0 }, { NULL, 0 } },
		{ INT64_MAX, INT64_MIN, INT64_MIN, INT64_MAX, { "path", 4 }, { "ff", 2 } },
	};
	struct pts_stream stream = pts_stream_of(PTS_KIND_OBJECT, 0);
	PTS_AUTO(writer) struct pts_writer *writer = create();

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(rows); i++)
		pts_writer_append(writer, stream, &rows[i]);
	assert_int_equal(pts_writer_flush(writer, &err), 0);
	PTS_AUTO(log) struct pts_log *log = open_log();
	PTS_AUTO(cursor) struct pts_cursor *cursor = pts_cursor_open(log, stream);

	for (size_t i = 0; i < PTS_COUNT(rows); i++) {
		const struct pts_object_row *row = pts_cursor_next(cursor);

		assert_memory_equal(row, &rows[i], offsetof(struct pts_object_row, path));
		assert_int_equal(row->path.size, rows[i].path.size);
		assert_memory_equal(row->path.data, rows[i].path.data, row->path.size + 1);
		assert_string_equal(row->image.data, "");
	}
	assert_null(pts_cursor_next(cursor));
}

static void interleaved_streams_keep_apart_across_full_chunks(void **state)
{
	const int64_t count = 2 * PTS_CHUNK_MAX_ROWS + 5;
	PTS_AUTO(writer) struct pts_writer *writer = create();
	const struct pts_stream *streams;

	(void)state;
	for (int64_t i = 0; i < count; i++)
		for (uint32_t tid = 8; tid > 6; tid--)
			pts_writer_append(
				writer, (struct pts_stream){ PTS_KIND_EVENT, 2, tid },
				&(struct pts_event_row){ .time = i * 10 + 9, .tag = tid });
	assert_int_equal(pts_writer_flush(writer, &err), 0);
	PTS_AUTO(log) struct pts_log *log = open_log();

	assert_int_equal(pts_log_streams_of(log, PTS_KIND_EVENT, 1, &streams), 0);
	assert_int_equal(pts_log_streams_of(log, PTS_KIND_EVENT, 2, &streams), 2);
	for (int s = 0; s < 2; s++) {
		PTS_AUTO(cursor) struct pts_cursor *cursor = pts_cursor_open(log, streams[s]);
		int64_t i = 0;

		for (const struct pts_event_row *row; (row = pts_cursor_next(cursor)); i++) {
			assert_int_equal(row->time, i * 10); /* The resolution is 10 ns. */
			assert_int_equal(row->tag, 7 + s);
		}
		assert_int_equal(i, count);
		assert_false(pts_cursor_skipped(cursor));
	}
}

static void a_tail_torn_anywhere_costs_one_chunk(void **state)
{
	int64_t ends[FLUSHES];

	(void)state;
	write_pairs(ends);
	for (int64_t length = ends[2] - 1; length > ends[1]; length--) {
		assert_int_equal(truncate(path, length), 0);
		struct reading reading = read_pairs();

		assert_int_equal(reading.rows, 2 * PAIRS_PER_FLUSH);
		assert_int_equal(reading.damaged, 1);
	}
}

static void any_flipped_byte_costs_its_chunk_only(void **state)
{
	int64_t ends[FLUSHES];

	(void)state;
	write_pairs(ends);
	for (int64_t offset = ends[0]; offset < ends[1]; offset++) {
		uint8_t byte;

		read_back(offset, &byte, 1);
		overwrite(offset, &(uint8_t){ byte ^ 0x10 }, 1);
		struct reading reading = read_pairs();

		assert_int_equal(reading.rows, 2 * PAIRS_PER_FLUSH);
		assert_int_equal(reading.last_messages, FLUSHES * PAIRS_PER_FLUSH - 1);
		assert_int_equal(reading.damaged, 1);
		assert_true(reading.skipped);
		overwrite(offset, &byte, 1);
	}
}

static void a_tail_is_the_last_chunks(void **state)
{
	int64_t ends[FLUSHES];
	bool is_whole;

	(void)state;
	write_pairs(ends);
	PTS_AUTO(log) struct pts_log *log = open_log();

	for (int64_t chunks = 1; chunks <= FLUSHES; chunks++) {
		PTS_AUTO(cursor)
		struct pts_cursor *cursor = pts_cursor_open_tail(
			log, pts_stream_of(PTS_KIND_PAIR, 1), chunks, &is_whole);
		const struct pts_pair_row *first = pts_cursor_next(cursor);

		assert_int_equal(first->messages, (FLUSHES - chunks) * PAIRS_PER_FLUSH);
		assert_int_equal(is_whole, chunks == FLUSHES);
	}
}

static void fields_that_are_left_out_read_as_zero(void **state)
{
	int64_t ends[FLUSHES], rows = 0;

	(void)state;
	write_pairs(ends);
	PTS_AUTO(log) struct pts_log *log = open_log();
	PTS_AUTO(cursor)
	struct pts_cursor *cursor = pts_cursor_open(log, pts_stream_of(PTS_KIND_PAIR, 1));

	pts_cursor_leave_out(cursor, PTS_FIELD(struct pts_pair_row, messages));
	for (const struct pts_pair_row *row; (row = pts_cursor_next(cursor)); rows++) {
		assert_int_equal(row->messages, 0);
		assert_int_equal(row->bytes, rows * rows);
	}
	assert_int_equal(rows, FLUSHES * PAIRS_PER_FLUSH);
}

static void rewrite_header(int64_t offset, uint16_t version, uint16_t kind)
{
	struct pts_chunk_header header;

	read_back(offset, &header, sizeof(header));
	header.version = version;
	header.kind = kind;
	header.header_crc = pts_chunk_header_crc(&header);
	overwrite(offset, &header, sizeof(header));
}

static void unknown_kinds_are_skipped_and_newer_versions_refused(void **state)
{
	int64_t ends[FLUSHES];
	struct pts_log *log;

	(void)state;
	write_pairs(ends);
	rewrite_header(ends[1], PTS_FORMAT_VERSION, 999);
	assert_int_equal(read_pairs().rows, 2 * PAIRS_PER_FLUSH);
	assert_int_equal(read_pairs().damaged, 0);
	rewrite_header(ends[1], PTS_FORMAT_VERSION + 1, PTS_KIND_PAIR);
	assert_int_equal(pts_log_open(path, &log, &err), -EPROTONOSUPPORT);
	assert_non_null(strstr(err.text, "newer ptsample"));
}

static void an_existing_file_is_never_overwritten(void **state)
{
	int64_t ends[FLUSHES];
	struct pts_writer *writer;

	(void)state;
	write_pairs(ends);
	assert_int_equal(pts_writer_create(path, &writer, &err), -EEXIST);
	assert_int_equal(read_pairs().rows, FLUSHES * PAIRS_PER_FLUSH);
}

/* Worked by hand from docs/log-format.md: two of a pair's four columns, for two rows. */
static void columns_that_an_older_log_lacks_read_as_zero(void **state)
{
	const uint8_t body[10 + PTS_DECODER_PADDING] = {
		2, PTS_CODING_DELTA, 10, 6, 1, PTS_CODING_PLAIN, 1, 0xac, 0x02, 3
	};
	const struct pts_pair_row expected[] = { { 30, 150, 0, 0 }, { 20, -2, 0, 0 } };
	const struct pts_layout *layout = pts_layout_of(PTS_KIND_PAIR);
	struct pts_column_state columns[4] = { 0 };
	struct pts_pair_row rows[2];

	(void)state;
	memset(rows, 0xff, sizeof(rows));
	assert_true(pts_decoder_open(layout, columns, body, 10, 2));
	pts_decoder_read(layout, columns, rows, 2);
	assert_memory_equal(rows, expected, sizeof(rows));
	assert_false(pts_decoder_open(layout, columns, body, 9, 2));
}

/* Worked by hand from docs/log-format.md. */
static void events_are_coded_as_documented(void **state)
{
	const struct pts_event_row rows[] = {
		{ 100, 30, .request = 40 },
		{ 150, 20 },
		{ 150, 20, .request = 41 },
		{ 160, .request = 39 },
	};
	const uint8_t times[] = { 11, PTS_CODING_GAP, 10, 21, 5, 0, 2 };
	const uint8_t requests[] = { PTS_CODING_SPARSE_DELTA, 1, 80, 0, 3, 4 };
	uint8_t body[1024];
	size_t size = pts_columns_encode(pts_layout_of(PTS_KIND_EVENT), rows, 4, body);

	(void)state;
	assert_memory_equal(body, times, sizeof(times));
	assert_memory_equal(body + size - sizeof(requests), requests, sizeof(requests));
}

static void any_event_survives_packing(void **state)
{
	const int64_t edge = INT64_MAX / 10 * 10, times[] = { 0, 10, edge, -edge };
	const int64_t requests[] = { 0, 1, -1, INT64_MAX, INT64_MIN };
	const struct pts_layout *layout = pts_layout_of(PTS_KIND_EVENT);
	struct pts_event_row rows[500], read[PTS_COUNT(rows)];
	struct pts_column_state columns[sizeof(*rows) / sizeof(int64_t)] = { 0 };
	PTS_AUTO(memory) uint8_t *body = calloc(1, pts_columns_bound(layout, PTS_COUNT(rows), 0));
	unsigned int seed = 1;

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(rows); i++)
		rows[i] =
			(struct pts_event_row){ times[rand_r(&seed) % 4], times[rand_r(&seed) % 4],
						.request = requests[rand_r(&seed) % 5] };
	size_t size = pts_columns_encode(layout, rows, PTS_COUNT(rows), body);

	assert_true(pts_decoder_open(layout, columns, body, size, PTS_COUNT(rows)));
	for (size_t i = 0; i < PTS_COUNT(rows); i += 50)
		pts_decoder_read(layout, columns, read + i, 50);
	assert_memory_equal(read, rows, sizeof(rows));
}

static void every_field_of_every_row_has_a_column(void **state)
{
	(void)state;
	for (uint32_t kind = PTS_KIND_JOB; kind < PTS_KIND_LIMIT; kind++) {
		const struct pts_layout *layout = pts_layout_of(kind);
		size_t covered = 0;

		for (size_t c = 0; c < layout->column_count; c++) {
			assert_int_equal(layout->columns[c].offset, covered);
			covered += layout->columns[c].coding == PTS_CODING_BYTES
					   ? sizeof(struct pts_bytes)
					   : sizeof(int64_t);
		}
		assert_int_equal(covered, layout->row_size);
	}
}

#define WITH_FILE(test) cmocka_unit_test_setup_teardown(test, name_log, remove_log)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FILE(extreme_numbers_and_binary_strings_come_back),
		WITH_FILE(interleaved_streams_keep_apart_across_full_chunks),
		WITH_FILE(a_tail_torn_anywhere_costs_one_chunk),
		WITH_FILE(any_flipped_byte_costs_its_chunk_only),
		WITH_FILE(a_tail_is_the_last_chunks),
		WITH_FILE(fields_that_are_left_out_read_as_zero),
		WITH_FILE(unknown_kinds_are_skipped_and_newer_versions_refused),
		WITH_FILE(an_existing_file_is_never_overwritten),
		cmocka_unit_test(columns_that_an_older_log_lacks_read_as_zero),
		cmocka_unit_test(events_are_coded_as_documented),
		cmocka_unit_test(any_event_survives_packing),
		cmocka_unit_test(every_field_of_every_row_has_a_column),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
