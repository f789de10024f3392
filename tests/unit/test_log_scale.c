/* Reading with more cursors, chunks and logs than memory and descriptors are kept for. */
#include <sys/resource.h>

#include "profile_checks.h"
#include "recording/chunk.h"

#define ROWS (PTS_CHUNK_MAX_ROWS + 5000)
#define CURSORS 400 /* Of 600 KB each, if they held their chunks. */
#define HELD_CHUNKS (4 << 20)
#define LOGS 600

static struct pts_log *open_log(const struct fake_recording *recording, const char *file)
{
	struct pts_log *log = NULL;
	struct pts_err err;

	if (pts_log_open(fake_path(recording, file), &log, &err))
		fail_msg("%s", err.text);
	return log;
}

/* Numbers of every length, and columns that are constant for a while. */
static struct pts_event_row event_at(int64_t i)
{
	return (struct pts_event_row){
		.time = 1000 * i,
		.site = i / 1000,
		.comm = INT64_MAX - i,
		.peer = -i % 3,
		.tag = INT64_MIN + i,
		.bytes = INT64_C(1) << i % 63,
		.request = i / 500,
	};
}

static void write_events(const struct fake_recording *recording, const char *file, int64_t first,
			 int64_t end)
{
	PTS_AUTO(writer) struct pts_writer *writer = NULL;
	struct pts_err err;

	assert_int_equal(pts_writer_create(fake_path(recording, file), &writer, &err), 0);
	for (int64_t i = first; i < end; i++) {
		const struct pts_event_row row = event_at(i);

		pts_writer_append(writer, pts_stream_of(PTS_KIND_EVENT, 1), &row);
	}
	assert_int_equal(pts_writer_flush(writer, &err), 0);
}

static void assert_events(struct pts_cursor *cursor, int64_t first, int64_t end)
{
	for (int64_t i = first; i < end; i++) {
		const struct pts_event_row *row = pts_cursor_next(cursor), expected = event_at(i);

		assert_non_null(row);
		assert_memory_equal(row, &expected, sizeof(expected));
	}
}

static void cursors_that_keep_slices_give_the_same_rows(void **state)
{
	struct pts_cursor *cursors[CURSORS];

	write_events(*state, "a.ptlog", 0, ROWS);
	PTS_AUTO(log) struct pts_log *log = open_log(*state, "a.ptlog");

	for (size_t i = 0; i < CURSORS; i++) {
		cursors[i] = pts_cursor_open(log, pts_stream_of(PTS_KIND_EVENT, 1));
		assert_events(cursors[i], 0, 1);
	}
	assert_events(cursors[CURSORS - 1], 1, ROWS);
	assert_null(pts_cursor_next(cursors[CURSORS - 1]));
	assert_events(cursors[0], 1, ROWS);
	for (size_t i = 0; i < CURSORS; i++)
		pts_cursor_free(cursors[i]);
}

static void lists_of_chunks_come_back_from_the_file(void **state)
{
	struct pts_chunk_list ballast = { 0 }, lists[2] = { 0 };
	const int64_t count = 1000;
	int rc = 0;

	(void)state;
	for (int64_t i = 0; i < HELD_CHUNKS; i++)
		rc |= pts_chunk_list_add(&ballast, i);
	for (int64_t i = 0; i < 2 * count; i++)
		rc |= pts_chunk_list_add(&lists[i % 2], i);
	assert_in_range(lists[1].spilled, count - 100, count - 1);
	struct pts_chunk_place place = { 0 };
	int64_t offset, right = 0;

	while (!(rc |= pts_chunk_list_next(&lists[1], &place, &offset)) && offset == 2 * right + 1)
		right++;
	assert_int_equal(rc, 0);
	assert_int_equal(right, count);
	assert_int_equal(offset, -1);
	pts_chunk_list_release(&ballast);
	pts_chunk_list_release(&lists[0]);
	pts_chunk_list_release(&lists[1]);
}

static void more_logs_than_descriptors_are_read(void **state)
{
	struct pts_log *logs[LOGS];
	struct rlimit before;
	char file[32];

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ LOGS / 2, before.rlim_max }),
			 0);
	for (int i = 0; i < LOGS; i++) {
		snprintf(file, sizeof(file), "%d.ptlog", i);
		write_events(*state, file, i, i + 1);
		logs[i] = open_log(*state, file);
	}
	for (int i = 0; i < LOGS; i++) {
		struct pts_cursor *cursor =
			pts_cursor_open(logs[i], pts_stream_of(PTS_KIND_EVENT, 1));

		assert_events(cursor, i, i + 1);
		pts_cursor_free(cursor);
		pts_log_free(logs[i]);
	}
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(cursors_that_keep_slices_give_the_same_rows),
		cmocka_unit_test(lists_of_chunks_come_back_from_the_file),
		FAKE_TEST(more_logs_than_descriptors_are_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
