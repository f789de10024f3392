/* The reader against shared memory that is laid out by hand, and then scribbled on. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "agent/rank_reader.h"
#include "mpi-shim/shared.h"
#include "mpi-shim/state.h"

#define MEMORY_SIZE 8192
#define RING_LENGTH 8
#define MOST_ROWS 64
#define TID_SHIFT 1000

struct fixture {
	int fd;
	struct pts_shared_header *header;
	struct pts_shared_counter *counter;
	struct pts_shared_pairs *pairs;
	struct pts_shared_thread *thread;
	struct pts_rank_reader *reader;
};

static struct pts_timebase timebase; /* Stamps are nanoseconds. */

static struct {
	int rows[PTS_KIND_LIMIT];
	struct pts_event_row events[MOST_ROWS];
	uint32_t event_tid;
	struct pts_count_row count;
	struct pts_pair_row pair;
} logged;

/* Takes the writer's place, and holds every row to what the log's readers rely on. */
void __wrap_pts_writer_append(struct pts_writer *writer, struct pts_stream stream, const void *row)
{
	int index = logged.rows[stream.kind]++;

	(void)writer;
	if (stream.kind == PTS_KIND_EVENT) {
		const struct pts_event_row *event = row;

		assert_in_range(event->op, PTS_OP_NONE, PTS_OP_COLLECTIVES_BEFORE);
		assert_in_range(event->site, 0, logged.rows[PTS_KIND_SITE]);
		assert_true(event->duration_ns >= 0 && event->bytes >= 0);
		logged.events[index % MOST_ROWS] = *event;
		logged.event_tid = stream.tid;
	} else if (stream.kind == PTS_KIND_SITE) {
		const struct pts_site_row *site = row;

		assert_int_equal(strlen(site->function.data), site->function.size);
		assert_null(strchr(site->function.data, '\033'));
	} else if (stream.kind == PTS_KIND_COUNT) {
		logged.count = *(const struct pts_count_row *)row;
	} else if (stream.kind == PTS_KIND_PAIR) {
		logged.pair = *(const struct pts_pair_row *)row;
	}
}

void log_events(struct pts_writer *, struct pts_stream, const struct pts_event_row *,
		size_t) __asm__("__wrap_pts_writer_append_events");

void log_events(struct pts_writer *writer, struct pts_stream stream,
		const struct pts_event_row *rows, size_t count)
{
	for (size_t i = 0; i < count; i++)
		__wrap_pts_writer_append(writer, stream, &rows[i]);
}

static void locate(void *owner, uint64_t pc, int64_t time, int64_t *object, int64_t *address)
{
	(void)owner;
	(void)time;
	*object = 1;
	*address = (int64_t)pc;
}

static uint32_t translate_tid(void *owner, uint32_t own_tid)
{
	(void)owner;
	return own_tid + TID_SHIFT;
}

static const struct pts_rank_context context = { NULL, 1, &timebase, locate, translate_tid };

static void *add_block(struct fixture *rank, enum pts_block_kind kind, size_t size)
{
	struct pts_block *block = (void *)((char *)rank->header + rank->header->used);

	*block = (struct pts_block){ kind, (size + PTS_CACHE_LINE - 1) & ~(PTS_CACHE_LINE - 1) };
	rank->header->used += block->size;
	return block;
}

static void add_site(struct fixture *rank, uint64_t return_address)
{
	struct pts_shared_site *site = add_block(rank, PTS_BLOCK_SITE, sizeof(*site));

	site->return_address = return_address;
	snprintf(site->function, sizeof(site->function), "MPI_Send");
}

static void add_send(struct fixture *rank, uint64_t start)
{
	rank->thread->ring[rank->thread->head++ % RING_LENGTH] = (struct pts_shared_event){
		.start = start, .end = start + 5, .site = 1, .peer = 1, .tid = 7, .op = PTS_OP_SEND
	};
}

/* Rank 0 of 2, with one site and one thread. */
static int set_up(void **state)
{
	static struct fixture rank;
	struct pts_err err;

	memset(&logged, 0, sizeof(logged));
	rank.fd = memfd_create("rank", MFD_ALLOW_SEALING);
	assert_int_equal(ftruncate(rank.fd, MEMORY_SIZE), 0);
	assert_int_equal(fcntl(rank.fd, F_ADD_SEALS, F_SEAL_SHRINK), 0);
	rank.header = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, rank.fd, 0);
	*rank.header = (struct pts_shared_header){ .magic = PTS_SHARED_MAGIC,
						   .used = sizeof(*rank.header),
						   .initialized = 1,
						   .identity.world_size = 2 };
	add_site(&rank, 0x1001);
	rank.counter = add_block(&rank, PTS_BLOCK_COUNTER, sizeof(*rank.counter));
	rank.counter->site = 1;
	rank.pairs = add_block(&rank, PTS_BLOCK_PAIRS, sizeof(*rank.pairs));
	rank.thread = add_block(&rank, PTS_BLOCK_THREAD,
				sizeof(*rank.thread) + RING_LENGTH * sizeof(*rank.thread->ring));
	rank.thread->tid = 7;
	*state = &rank;
	return pts_rank_reader_open(rank.fd, &context, &rank.reader, &err);
}

static int tear_down(void **state)
{
	struct fixture *rank = *state;

	pts_rank_reader_free(rank->reader);
	munmap(rank->header, MEMORY_SIZE);
	return close(rank->fd);
}

static void events_come_in_order_around_the_ring(void **state)
{
	struct fixture *rank = *state;

	for (int i = 0; i < 20; i++) {
		add_send(rank, 100 + 10 * i);
		if (i % 5 == 4)
			assert_int_equal(pts_rank_reader_drain(rank->reader), 0);
	}
	assert_int_equal(logged.rows[PTS_KIND_EVENT], 20);
	for (int i = 0; i < 20; i++) {
		assert_int_equal(logged.events[i].time, 100 + 10 * i);
		assert_int_equal(logged.events[i].duration_ns, 5);
	}
	assert_int_equal(logged.event_tid, 7 + TID_SHIFT);
	assert_int_equal(rank->thread->tail, 20);
	assert_int_equal(logged.rows[PTS_KIND_RANK], 1);
	assert_int_equal(logged.rows[PTS_KIND_NOTE], 0);
}

static void totals_are_logged_as_increases(void **state)
{
	struct fixture *rank = *state;

	rank->counter->totals.calls = 3;
	rank->pairs->to[1] = (struct pts_shared_pair){ 3, 30 };
	rank->thread->lost = 2;
	assert_int_equal(pts_rank_reader_drain(rank->reader), 2);
	pts_rank_reader_count(rank->reader, 1);

	rank->counter->totals.calls = 10;
	rank->pairs->to[1] = (struct pts_shared_pair){ 2, 20 }; /* A send was cancelled. */
	assert_int_equal(pts_rank_reader_drain(rank->reader), 0);
	pts_rank_reader_count(rank->reader, 2);
	pts_rank_reader_count(rank->reader, 3);
	assert_int_equal(logged.rows[PTS_KIND_COUNT], 2);
	assert_int_equal(logged.count.calls, 7);
	assert_true(logged.pair.peer == 1 && logged.pair.messages == -1 &&
		    logged.pair.bytes == -10);
}

static void a_site_is_found_before_the_next_drain(void **state)
{
	struct fixture *rank = *state;

	pts_rank_reader_drain(rank->reader);
	add_site(rank, 0x2001);
	assert_int_equal(pts_rank_reader_site_pc(rank->reader, 2), 0x2000);
	assert_int_equal(pts_rank_reader_site_pc(rank->reader, 3), 0);
	assert_int_equal(pts_rank_reader_site_at(rank->reader, 0x1000), 1);
	assert_int_equal(pts_rank_reader_site_at(rank->reader, 0x1001), 0);
}

static void a_dead_rank_leaves_its_gap_and_its_call(void **state)
{
	struct fixture *rank = *state;

	rank->thread->gap = 4;
	rank->thread->state = 1 | PTS_STATE_TIMED | UINT64_C(1) << PTS_STATE_PEER_SHIFT;
	rank->thread->entered = 300;
	pts_rank_reader_drain(rank->reader);
	pts_rank_reader_finish(rank->reader, 1000);
	assert_int_equal(logged.rows[PTS_KIND_EVENT], 2);
	assert_true(logged.events[0].op == PTS_OP_GAP && logged.events[0].bytes == 4);
	assert_true(logged.events[0].time <= 300);
	assert_int_equal(logged.events[1].flags, PTS_EVENT_UNFINISHED);
	assert_int_equal(logged.events[1].duration_ns, 700);
	assert_int_equal(logged.events[1].peer, 1);
}

static void a_gap_that_is_open_at_the_end_keeps_its_cause(void **state)
{
	struct fixture *rank = *state;

	rank->thread->gap = 9;
	rank->thread->gap_flags = PTS_EVENT_BY_BUDGET;
	assert_int_equal(pts_rank_reader_drain(rank->reader), 0);
	pts_rank_reader_finish(rank->reader, 1000);
	assert_int_equal(logged.events[0].flags, PTS_EVENT_BY_BUDGET);
	assert_int_equal(logged.events[0].bytes, 9);
}

static void usage_is_counts_times_costs(void **state)
{
	struct fixture *rank = *state;

	rank->header->costs = (struct pts_shared_costs){ 10000, 4000, 6000, 25000 };
	rank->counter->totals.calls = 100;
	rank->thread->requests = 10;
	rank->thread->stalled_ns = 7;
	add_send(rank, 100);
	add_send(rank, 200);
	pts_rank_reader_drain(rank->reader);
	assert_int_equal(pts_rank_reader_usage(rank->reader).events, 2);
	assert_int_equal(pts_rank_reader_usage(rank->reader).cost_ns, 1000 + 60 + 50 + 7);
	rank->counter->polls = 1;
	assert_int_equal(pts_rank_reader_usage(rank->reader).cost_ns, 400 + 60 + 50 + 7);
}

static void damage_is_noted_once(void **state)
{
	struct fixture *rank = *state;

	add_send(rank, 100);
	rank->thread->ring[0].site = 99;
	assert_int_equal(pts_rank_reader_drain(rank->reader), 1);
	rank->thread->head = UINT64_MAX / 2;
	pts_rank_reader_drain(rank->reader);
	assert_int_equal(logged.rows[PTS_KIND_EVENT], 0);
	assert_int_equal(logged.rows[PTS_KIND_NOTE], 1);
}

static void memory_that_could_shrink_is_refused(void **state)
{
	PTS_AUTO(fd) int fd = memfd_create("unsealed", 0);
	struct fixture *rank = *state;
	struct pts_rank_reader *reader = NULL;
	struct pts_err err;

	assert_int_equal(write(fd, rank->header, MEMORY_SIZE), MEMORY_SIZE);
	assert_int_equal(pts_rank_reader_open(fd, &context, &reader, &err), -EPROTO);
}

static void scribbles_never_give_an_unsound_row(void **state)
{
	unsigned short seed[3] = { 1, 2, 3 };
	int noticed = 0;

	for (int trial = 0; trial < 2000; trial++) {
		assert_int_equal(tear_down(state) | set_up(state), 0);
		struct fixture *rank = *state;
		size_t used = rank->header->used;

		for (int round = 0; round < 3; round++) {
			add_send(rank, 100);
			for (int i = 0; i < 1 << trial % 10; i++)
				((uint8_t *)rank->header)[nrand48(seed) % used] = nrand48(seed);
			assert_true(pts_rank_reader_drain(rank->reader) >= 0);
			pts_rank_reader_count(rank->reader, round);
		}
		pts_rank_reader_finish(rank->reader, 1000);
		noticed += logged.rows[PTS_KIND_NOTE] > 0;
	}
	assert_true(noticed > 500);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(events_come_in_order_around_the_ring),
		TEST(totals_are_logged_as_increases),
		TEST(a_site_is_found_before_the_next_drain),
		TEST(a_dead_rank_leaves_its_gap_and_its_call),
		TEST(a_gap_that_is_open_at_the_end_keeps_its_cause),
		TEST(usage_is_counts_times_costs),
		TEST(damage_is_noted_once),
		TEST(memory_that_could_shrink_is_refused),
		TEST(scribbles_never_give_an_unsound_row),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
