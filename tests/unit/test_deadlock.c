#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/deadlock.h"
#include "recording/records.h"

#define MOST_RANKS 10000
#define MOST_FACTS 8
#define WORLD 1
#define LONG_NS (10 * PTS_NS_PER_S)
#define BARRIER 11
#define BCAST 13

static struct pts_stall *stalls[MOST_RANKS];
static size_t count;
static struct pts_deadlock *verdict;

static void add(size_t rank, struct pts_fact fact)
{
	stalls[rank]->facts[stalls[rank]->fact_count++] = fact;
}

static void start(size_t ranks)
{
	for (count = 0; count < ranks; count++) {
		stalls[count] = malloc(pts_stall_size(MOST_FACTS));
		assert_non_null(stalls[count]);
		*stalls[count] = (struct pts_stall){ .world_rank = (int32_t)count,
						     .kind = PTS_STALL_ALL,
						     .still_ns = LONG_NS };
		add(count, (struct pts_fact){ PTS_FACT_MEMBER, 0, (int32_t)ranks, 0, WORLD });
	}
}

static int finish(void **state)
{
	(void)state;
	while (count)
		free(stalls[--count]);
	pts_deadlock_free(PTS_MOVE(verdict));
	return 0;
}

static void receives(size_t rank, int from, int tag)
{
	add(rank, (struct pts_fact){ PTS_FACT_RECEIVE, PTS_FACT_AWAITED, from, tag, WORLD });
}

static void has_sent(size_t rank, int to, int tag, int messages)
{
	add(rank,
	    (struct pts_fact){ PTS_FACT_SENT, 0, to,
			       (int32_t)(messages * pts_channel_hash(WORLD, tag)), 0, messages });
}

static void sends(size_t rank, int to, int tag, unsigned flags)
{
	add(rank, (struct pts_fact){ PTS_FACT_SEND, PTS_FACT_AWAITED | flags, to, tag, WORLD });
	has_sent(rank, to, tag, 1);
}

static void meets(size_t rank, int function)
{
	stalls[rank]->facts[0].count = 1;
	add(rank, (struct pts_fact){ PTS_FACT_COLLECTIVE, PTS_FACT_AWAITED, PTS_PEER_NONE, function,
				     WORLD, 1 });
}

static size_t stuck(void)
{
	struct pts_err err;

	pts_deadlock_free(PTS_MOVE(verdict));
	assert_int_equal(
		pts_deadlock_judge((const struct pts_stall *const *)stalls, count, &verdict, &err),
		0);
	return verdict->stuck;
}

static void a_ring_of_receives_hangs_since_its_last_rank_stopped(void **state)
{
	(void)state;
	start(MOST_RANKS);
	for (size_t rank = 0; rank < count; rank++)
		receives(rank, (int)((rank + 1) % count), 0);
	stalls[77]->still_ns = LONG_NS / 2;
	assert_int_equal(stuck(), MOST_RANKS);
	assert_int_equal(verdict->chain.count, MOST_RANKS);
	assert_int_equal(verdict->hung_ns, LONG_NS / 2);
	stalls[77]->still_ns = PTS_DEADLOCK_PATIENCE_NS - 1;
	assert_int_equal(stuck(), 0);
}

static void any_doubt_frees_a_cycle(void **state)
{
	(void)state;
	start(2);
	receives(0, 1, 0);
	receives(1, 0, 0);
	for (unsigned flag = PTS_STALL_HAS_THREADS; flag <= PTS_STALL_PARTIAL; flag *= 2) {
		stalls[1]->flags = flag;
		assert_int_equal(stuck(), 0);
	}
	stalls[1]->flags = 0;
	assert_int_equal(stuck(), 2);
	has_sent(0, 1, 0, 1);
	assert_int_equal(stuck(), 0);
}

static void messages_of_another_tag_do_not(void **state)
{
	(void)state;
	start(2);
	receives(0, 1, 0);
	stalls[1]->kind = PTS_STALL_FINALIZED;
	has_sent(1, 0, 7, 3);
	assert_int_equal(stuck(), 1);
	assert_int_equal(verdict->holds[0].reason, PTS_HOLD_OTHER_SEND);
	assert_int_equal(verdict->chain.count, 2);
}

static void matching_calls_are_a_transfer(void **state)
{
	(void)state;
	start(2);
	sends(0, 1, 5, 0);
	receives(1, 0, 5);
	assert_int_equal(stuck(), 0);
	stalls[1]->facts[1].comm = WORLD + 1;
	assert_int_equal(stuck(), 2);
}

static void only_a_large_send_is_sure_to_hold_up_a_wait_for_all(void **state)
{
	(void)state;
	start(3);
	sends(0, 1, 1, 0);
	receives(0, 2, 0);
	receives(1, 0, 2);
	stalls[2]->kind = PTS_STALL_NONE;
	assert_int_equal(stuck(), 0);
	stalls[0]->facts[1].flags |= PTS_FACT_LARGE;
	assert_int_equal(stuck(), 2);
	stalls[0]->kind = PTS_STALL_ANY;
	assert_int_equal(stuck(), 0);
}

static void any_source_hangs_only_if_no_member_can_send(void **state)
{
	(void)state;
	start(3);
	receives(0, PTS_PEER_ANY, 0);
	receives(1, 0, 0);
	stalls[2]->kind = PTS_STALL_NONE;
	assert_int_equal(stuck(), 0);
	stalls[2]->kind = PTS_STALL_FINALIZED;
	assert_int_equal(stuck(), 2);
	has_sent(2, 0, 0, 1);
	assert_int_equal(stuck(), 0);
}

static void a_barrier_hangs_only_if_the_missing_rank_does(void **state)
{
	(void)state;
	start(MOST_RANKS);
	for (size_t rank = 1; rank < count; rank++)
		meets(rank, BARRIER);
	stalls[0]->kind = PTS_STALL_NONE;
	assert_int_equal(stuck(), 0);
	assert_int_equal(verdict->holds[9].reason, PTS_HOLD_NOT_ENTERED);
	assert_int_equal(verdict->holds[9].blocker, 0);
	stalls[0]->kind = PTS_STALL_ALL;
	receives(0, 9, 0);
	assert_int_equal(stuck(), MOST_RANKS);
	assert_int_equal(verdict->chain.count, 2);
	assert_int_equal(verdict->awaited.count, 2);
}

static void a_collective_that_all_entered_hangs_only_if_they_disagree(void **state)
{
	(void)state;
	start(2);
	meets(0, BARRIER);
	meets(1, BARRIER);
	assert_int_equal(stuck(), 0);
	stalls[1]->facts[1].tag = BCAST;
	assert_int_equal(stuck(), 2);
	stalls[1]->world = 1;
	assert_int_equal(stuck(), 0);
}

#define TEST(name) cmocka_unit_test_teardown(name, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_ring_of_receives_hangs_since_its_last_rank_stopped),
		TEST(any_doubt_frees_a_cycle),
		TEST(messages_of_another_tag_do_not),
		TEST(matching_calls_are_a_transfer),
		TEST(only_a_large_send_is_sure_to_hold_up_a_wait_for_all),
		TEST(any_source_hangs_only_if_no_member_can_send),
		TEST(a_barrier_hangs_only_if_the_missing_rank_does),
		TEST(a_collective_that_all_entered_hangs_only_if_they_disagree),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
