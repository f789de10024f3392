/* What the agent keeps must not grow with the length of the job. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <limits.h>
#include <sys/stat.h>

#include "agent/bpf_ring.h"
#include "agent/frames.h"
#include "agent/processes.h"
#include "base/clock.h"
#include "recording/chunk.h"
#include "recording/reader.h"
#include "symbolizer/frame_rules.h"

#define THREADS 4
#define SHARED_FRAMES 3000

static char path[PATH_MAX];
static struct pts_err err;
static struct pts_node_log node;
static struct pts_frames frames;
static struct pts_processes processes;

static int start_log(void **state)
{
	(void)state;
	snprintf(path, sizeof(path), "/tmp/ptsample-test-bounds-%d", getpid());
	int rc = pts_writer_create(path, &node.writer, &err);

	processes = (struct pts_processes){ .log = &node, .objects.writer = node.writer };
	return rc;
}

static int remove_log(void **state)
{
	(void)state;
	pts_frames_release(&frames);
	pts_processes_release(&processes);
	pts_node_log_release(&node);
	return unlink(path);
}

static void flush(void)
{
	assert_int_equal(pts_writer_flush(node.writer, &err), 0);
}

static int64_t rows_on_disk(enum pts_kind kind)
{
	PTS_AUTO(file) FILE *log = fopen(path, "re");
	struct pts_chunk_header header;
	int64_t rows = 0;

	assert_non_null(log);
	while (fread(&header, sizeof(header), 1, log) && !fseek(log, header.stored_size, SEEK_CUR))
		rows += header.kind == kind ? header.rows : 0;
	return rows;
}

static int64_t intern(int64_t caller, int64_t address)
{
	return pts_frames_intern(&frames, node.writer,
				 (struct pts_frame_row){ .caller = caller, .address = address });
}

static void a_forgotten_frame_is_logged_again(void **state)
{
	const int64_t count = PTS_FRAMES_MOST_SLOTS + 1000;

	(void)state;
	for (int64_t i = 1; i <= count; i++) {
		if (i % 1000 == 1)
			pts_frames_make_room(&frames);
		assert_int_equal(intern(0, i), i);
		if (i == count / 2) /* The table has grown several times by now. */
			assert_int_equal(intern(0, 1), 1);
	}
	assert_int_equal(frames.capacity, PTS_FRAMES_MOST_SLOTS);
	assert_int_equal(intern(0, count), count);
	assert_int_equal(intern(0, 1), count + 1);
	flush();
	assert_int_equal(rows_on_disk(PTS_KIND_FRAME), count + 1);
}

static void frames_beyond_a_full_table_are_still_logged(void **state)
{
	(void)state;
	pts_frames_make_room(&frames);
	for (int64_t i = 1; i <= 2 * (int64_t)frames.capacity; i++)
		assert_int_equal(intern(0, i), i);
	assert_true(frames.count < frames.capacity);
}

static void *sample_one_deep_stack(void *process)
{
	uint32_t number = *(uint32_t *)process;
	struct pts_writer *branch = pts_writer_branch(node.writer, number);
	struct pts_sample_row row = { 0 };

	for (int i = 0; i < 4 * SHARED_FRAMES; i++) {
		row.stack = intern(i % SHARED_FRAMES ? row.stack : 0, i % SHARED_FRAMES);
		pts_writer_append(branch, pts_stream_of(PTS_KIND_SAMPLE, number), &row);
	}
	pts_writer_seal(branch);
	return NULL;
}

static void threads_share_frames_and_a_log(void **state)
{
	uint32_t numbers[THREADS] = { 1, 2, 3, 4 };
	pthread_t threads[THREADS];
	PTS_AUTO(log) struct pts_log *log = NULL;

	(void)state;
	pts_frames_make_room(&frames);
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(
			pthread_create(&threads[i], NULL, sample_one_deep_stack, &numbers[i]), 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	flush();
	assert_int_equal(rows_on_disk(PTS_KIND_FRAME), SHARED_FRAMES);
	assert_int_equal(pts_log_open(path, &log, &err), 0);
	for (int i = 0; i < THREADS; i++) {
		PTS_AUTO(cursor)
		struct pts_cursor *cursor =
			pts_cursor_open(log, pts_stream_of(PTS_KIND_SAMPLE, numbers[i]));
		int rows = 0;

		for (const struct pts_sample_row *row; (row = pts_cursor_next(cursor)); rows++)
			assert_int_equal(row->stack, rows % SHARED_FRAMES + 1);
		assert_int_equal(rows, 4 * SHARED_FRAMES);
		assert_false(pts_cursor_skipped(cursor));
	}
}

static void log_event(const struct pts_process *process, uint32_t tid)
{
	pts_writer_append(process->writer,
			  (struct pts_stream){ PTS_KIND_EVENT, process->number, tid },
			  &(struct pts_event_row){ 0 });
}

static void many_threads_hold_no_more_rows_than_one(void **state)
{
	const struct pts_process *process = pts_processes_add(&processes, 1, NULL, "rank", 0);
	const int events = 100000;

	(void)state;
	for (int i = 0; i < events; i++)
		log_event(process, 1 + i % 64);
	assert_in_range(rows_on_disk(PTS_KIND_EVENT), events - PTS_CHUNK_MAX_ROWS, events);
	assert_int_equal(rows_on_disk(PTS_KIND_PROCESS), 1);
}

static void threads_that_have_ended_are_forgotten(void **state)
{
	struct pts_process *process = pts_processes_add(&processes, 1, NULL, "rank", 0);

	(void)state;
	for (uint32_t tid = 1; tid <= 2 * PTS_WRITER_MOST_STREAMS; tid++) {
		log_event(process, tid);
		pts_call_history_add(&process->calls, tid, (struct pts_traced_call){ 1, 2, 1 });
	}
	pts_writer_seal(process->writer);
	pts_writer_forget_threads(process->writer, &process->threads);
	pts_call_history_forget_before(&process->calls, 3);
	pts_call_history_forget_threads(&process->calls, &process->threads);
	/* The process's own row, its threads' rows, and the events of the first thread. */
	assert_int_equal(pts_writer_streams(node.writer), 3);
	assert_int_equal(pts_table_count(&process->calls.threads), 1);
	flush();
	assert_int_equal(rows_on_disk(PTS_KIND_EVENT), 2 * PTS_WRITER_MOST_STREAMS);
}

static void processes_and_their_programs_are_forgotten(void **state)
{
	const int children = 3 * PTS_OBJECTS_MOST_UNUSED;

	(void)state;
	for (int i = 1; i <= children; i++) {
		struct pts_process *child = pts_processes_add(&processes, -i, NULL, "child", i);

		pts_process_map(child, &(struct pts_map_event){ -i, i, 4096, 8192, 0, i, "/gone" });
		pts_process_end(child, i);
		if (i % 100 == 0)
			pts_processes_forget_before(&processes, i);
	}
	pts_processes_forget_before(&processes, children + 1);
	pts_processes_forget_before(&processes, children + 1);
	flush();
	assert_int_equal(pts_table_count(&processes.by_pid), 0);
	assert_int_equal(pts_table_count(&processes.objects.table), PTS_OBJECTS_MOST_UNUSED);
	assert_int_equal(pts_writer_streams(node.writer), 0);
	assert_int_equal(rows_on_disk(PTS_KIND_THREAD), 2 * children);
}

static void unwind_rules_are_forgotten_and_found_again(void **state)
{
	struct pts_objects *objects = &processes.objects;
	struct stat status;
	uint64_t code = 0;

	(void)state;
	assert_int_equal(stat("/proc/self/exe", &status), 0);
	struct pts_object *self =
		pts_objects_open(objects, &(struct pts_map_event){ .inode = status.st_ino,
								   .path = "/proc/self/exe" });

	while (pts_frame_rules_find(self->image, code)->kind != PTS_RULE_OFFSETS)
		code += 4096;
	for (uint64_t i = 0; i < PTS_OBJECTS_MOST_CACHED_BYTES / 200; i++)
		pts_frame_rules_find(self->image, code + i);
	for (int trim = 1; trim <= PTS_OBJECTS_TRIMS_TO_FORGET; trim++) {
		self->in_use = true;
		pts_objects_trim(objects);
		assert_int_equal(objects->cached_bytes > PTS_OBJECTS_MOST_CACHED_BYTES,
				 trim < PTS_OBJECTS_TRIMS_TO_FORGET);
	}
	assert_int_equal(pts_image_trim(self->image), 0);
	assert_int_equal(pts_frame_rules_find(self->image, code)->kind, PTS_RULE_OFFSETS);
}

static size_t fitting_mib(int ranks, uint64_t waiting_mib, int64_t ms)
{
	const struct pts_ring_load load = { ranks, waiting_mib << 20, ms * PTS_NS_PER_MS };

	return pts_bpf_ring_fitting_size(4 << 20, 128 << 20, load) >> 20;
}

static void the_ring_fits_the_job_and_not_the_node(void **state)
{
	(void)state;
	assert_int_equal(fitting_mib(2, 1, 100), 4);
	assert_int_equal(fitting_mib(24, 0, 100), 32);
	assert_int_equal(fitting_mib(1000, 0, 100), 128);
	assert_int_equal(fitting_mib(1, 3, 20), 64);  /* One rank with many busy threads. */
	assert_int_equal(fitting_mib(1, 4, 5000), 4); /* An agent that was stopped. */
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start_log, remove_log)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_forgotten_frame_is_logged_again),
		TEST(frames_beyond_a_full_table_are_still_logged),
		TEST(threads_share_frames_and_a_log),
		TEST(many_threads_hold_no_more_rows_than_one),
		TEST(threads_that_have_ended_are_forgotten),
		TEST(processes_and_their_programs_are_forgotten),
		TEST(unwind_rules_are_forgotten_and_found_again),
		TEST(the_ring_fits_the_job_and_not_the_node),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
