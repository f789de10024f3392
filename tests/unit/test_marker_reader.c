/* The reader of regions and counters, against memory that is laid out by hand. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "agent/processes.h"
#include "merge/marks.h"
#include "mpi-shim/hash.h"

#define MEMORY_SIZE 16384
#define RING_LENGTH 256
#define DAY_S 86400

enum {
	HOT = 1,
	RARE,
	COUNTER
};

static struct pts_timebase timebase; /* Stamps are nanoseconds. */
static const struct pts_settings settings = { .budget_ppm = PTS_DEFAULT_BUDGET_PPM,
					      .pace = { 0, PTS_DEFAULT_THIN_AFTER_NS } };

static struct {
	struct pts_node_log log;
	struct pts_processes all;
	struct pts_process process;
	struct pts_markers_header *header;
	struct pts_marker_thread *thread;
	struct pts_marker_values *values;
	struct pts_marker_reader *reader;
	/* What was logged. */
	int64_t rows[PTS_KIND_LIMIT], visits[COUNTER], long_visits;
	struct pts_visit_row visit;
	struct pts_mark_total_row total;
	int64_t count;
	double sum;
} test;

void take_row(struct pts_writer *, struct pts_stream,
	      const void *) __asm__("__wrap_pts_writer_append");

/* Takes the writer's place, and holds every row to what the log's readers rely on. */
void take_row(struct pts_writer *writer, struct pts_stream stream, const void *row)
{
	(void)writer;
	test.rows[stream.kind]++;
	if (stream.kind == PTS_KIND_VISIT) {
		const struct pts_visit_row *visit = row;

		assert_in_range(visit->mark, 1, test.rows[PTS_KIND_MARK]);
		assert_in_range(visit->depth, 0, PTS_MARKER_DEPTH - 1);
		assert_true(visit->duration_ns >= 0 && visit->time >= test.visit.time);
		test.visits[visit->mark % COUNTER]++;
		test.long_visits += visit->duration_ns >= PTS_NS_PER_S;
		test.visit = *visit;
	} else if (stream.kind == PTS_KIND_MARK_TOTAL) {
		test.total = *(const struct pts_mark_total_row *)row;
		assert_true(test.total.calls > 0 && test.total.sum_ns >= 0);
	} else if (stream.kind == PTS_KIND_MARK_VALUE) {
		const struct pts_mark_value_row *values = row;

		assert_true(values->count > 0);
		test.count = values->count;
		test.sum = pts_mark_value(values->sum);
	}
}

static void *add_block(enum pts_marker_block_kind kind, size_t size)
{
	struct pts_block *block = (void *)((char *)test.header + test.header->used);

	*block = (struct pts_block){ kind, (size + PTS_CACHE_LINE - 1) & ~(PTS_CACHE_LINE - 1) };
	test.header->used += block->size;
	return block;
}

static void lay_out(void)
{
	*test.header = (struct pts_markers_header){ PTS_MARKERS_MAGIC, sizeof(*test.header) };
	test.thread = add_block(PTS_MARKER_BLOCK_THREAD,
				sizeof(*test.thread) + RING_LENGTH * sizeof(*test.thread->ring));
	test.thread->capacity = RING_LENGTH;
	for (uint32_t number = HOT; number <= COUNTER; number++) {
		struct pts_marker_name *name = add_block(PTS_MARKER_BLOCK_NAME, sizeof(*name));

		name->is_counter = number == COUNTER;
		name->text[0] = (char)('a' + number);
	}
	for (uint32_t number = HOT; number <= RARE; number++) {
		struct pts_marker_visits *visits =
			add_block(PTS_MARKER_BLOCK_VISITS, sizeof(*visits));

		visits->name = number;
	}
	test.values = add_block(PTS_MARKER_BLOCK_VALUES, sizeof(*test.values));
	test.values->name = COUNTER;
}

static int set_up(void **state)
{
	const struct pts_marker_context context = { &test.process, &timebase, &settings };
	PTS_AUTO(fd) int fd = memfd_create("markers", MFD_ALLOW_SEALING);
	struct pts_err err;

	(void)state;
	memset(&test, 0, sizeof(test));
	test.all.log = &test.log;
	test.process.all = &test.all;
	if (ftruncate(fd, MEMORY_SIZE) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		return -1;
	test.header = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	lay_out();
	return pts_marker_reader_open(fd, &context, &test.reader, &err);
}

static int tear_down(void **state)
{
	(void)state;
	pts_marker_reader_free(test.reader);
	pts_node_log_release(&test.log);
	return munmap(test.header, MEMORY_SIZE);
}

static void add_visit(uint16_t name, uint64_t start, uint64_t end)
{
	test.thread->ring[test.thread->head++ % RING_LENGTH] =
		(struct pts_marker_visit){ start, end, 0, name };
}

static void flush(int64_t now)
{
	pts_marker_reader_flush(test.reader, 0, now);
}

static void a_days_visits_stay_within_their_ration_and_keep_the_rare_and_the_long(void **state)
{
	(void)state;
	for (int second = 0; second < DAY_S; second += 10) {
		for (int i = 0; i < 200; i++)
			add_visit(HOT, 2 * PTS_NS_PER_S - 100, 2 * PTS_NS_PER_S);
		add_visit(HOT, PTS_NS_PER_S, 2 * PTS_NS_PER_S);
		add_visit(RARE, 2 * PTS_NS_PER_S - 100, 2 * PTS_NS_PER_S);
		pts_marker_reader_drain(test.reader, second * PTS_NS_PER_S);
	}
	assert_int_equal(test.visits[RARE], DAY_S / 10);
	assert_int_equal(test.long_visits, DAY_S / 10);
	/* The ration is 5.05 MB at 10 bytes each, and one hot region stops at half of the rest. */
	assert_in_range(test.visits[HOT], 240000, 505000 / 2 + DAY_S / 10);
}

static void an_open_visit_has_pieces_that_join(void **state)
{
	(void)state;
	test.thread->frames[0] = (struct pts_marker_frame){ PTS_NS_PER_S, PTS_NS_PER_S, RARE };
	test.thread->depth = 1;
	flush(2 * PTS_NS_PER_S);
	assert_int_equal(test.visit.flags, PTS_VISIT_GOES_ON);
	assert_int_equal(test.visit.duration_ns, PTS_NS_PER_S);

	/* It has ended, but its frame is still there. */
	add_visit(RARE, PTS_NS_PER_S, 2 * PTS_NS_PER_S + 7);
	flush(3 * PTS_NS_PER_S);
	assert_int_equal(test.visit.flags, PTS_VISIT_CONTINUED);
	assert_int_equal(test.visit.duration_ns, 7);
	assert_int_equal(test.rows[PTS_KIND_VISIT], 2);
}

static void a_value_that_races_with_a_flush_is_logged_once(void **state)
{
	struct pts_marker_batch *batches = test.values->batches;

	(void)state;
	batches[0] = (struct pts_marker_batch){ .count = 2, .sum = 5 };
	flush(1);
	assert_true(test.count == 2 && test.sum == 5);
	flush(2);
	assert_int_equal(test.values->turn, 1); /* The thread may still be about to write. */

	batches[0] = (struct pts_marker_batch){ .count = 3, .sum = 6 };
	batches[1] = (struct pts_marker_batch){ .turn = 1, .count = 4, .sum = 10 };
	flush(3);
	assert_true(test.count == 5 && test.sum == 11);
	flush(4);
	assert_int_equal(test.rows[PTS_KIND_MARK_VALUE], 2);
}

static void the_clock_stands_while_anything_holds_it(void **state)
{
	(void)state;
	pts_marker_hold(test.header, PTS_HOLD_PCONTROL, true, 100);
	pts_marker_hold(test.header, PTS_HOLD_FROZEN, true, 200);
	pts_marker_hold(test.header, PTS_HOLD_FROZEN, true, 250);
	pts_marker_hold(test.header, PTS_HOLD_PCONTROL, false, 300);
	assert_int_equal(pts_marker_clock(test.header->clock, 350), 100);
	assert_false(pts_marker_is_paused(test.header->clock));
	pts_marker_hold(test.header, PTS_HOLD_FROZEN, false, 400);
	assert_int_equal(pts_marker_clock(test.header->clock, 450), 150);
}

static void scribbled_memory_does_no_harm(void **state)
{
	int64_t notes = 0;

	for (uint64_t seed = 0; seed < 300; seed++) {
		uint32_t *words = (uint32_t *)test.header;
		size_t count = test.header->used / sizeof(*words);

		add_visit(HOT, 1, 2);
		test.thread->depth = 3;
		for (uint64_t i = 0; i < 400; i++) {
			uint64_t bits = pts_hash(seed, i);

			if (i % 100 == seed % 100)
				flush(PTS_NS_PER_S);
			words[bits % count] = (uint32_t)(bits >> 32) >> (bits >> 20) % 32;
		}
		pts_marker_reader_finish(test.reader, 0, 2 * PTS_NS_PER_S);
		assert_true(pts_marker_reader_take_cost_ns(test.reader) >= 0);
		notes += test.rows[PTS_KIND_NOTE];
		assert_int_equal(tear_down(state) || set_up(state), 0);
	}
	assert_true(notes > 100);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_days_visits_stay_within_their_ration_and_keep_the_rare_and_the_long),
		TEST(an_open_visit_has_pieces_that_join),
		TEST(a_value_that_races_with_a_flush_is_logged_once),
		TEST(the_clock_stands_while_anything_holds_it),
		TEST(scribbled_memory_does_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
