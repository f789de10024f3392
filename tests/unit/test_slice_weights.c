/* Parts of a run, and how well they stand for the whole. Times are in ms. */
#include "reports/scaled.h"
#include "slice_checks.h"

#define ROUNDS 1000
#define assert_near(value, expected, share) assert_true(fabs((value) / (expected)-1) <= (share))

FAKE_FUNCTION(solve)

static struct fake_trace trace;

static void exchange(struct fake_lane *lane, int request, double until, bool is_late)
{
	const struct pts_event_row ends[] = {
		{ .op = PTS_OP_RECEIVE,
		  .peer = !lane->rank,
		  .tag = request % 3,
		  .request = request },
		{ .op = PTS_OP_DONE, .peer = !lane->rank, .request = request + 1 },
	};
	struct pts_event_row row = ends[0];

	row.op = PTS_OP_POST;
	fake_call(lane, lane->now, "MPI_Irecv", &row, 1);
	if (is_late)
		lane->now = until - 0.25;
	row.op = PTS_OP_SEND;
	row.request++;
	fake_call(lane, lane->now, "MPI_Isend", &row, 1);
	fake_call(lane, until, "MPI_Waitall", ends, PTS_COUNT(ends));
}

/* A round takes 1 ms. Rank 1 waits 0.25 for a message from rank 0, which waits 0.125 for a sum. */
static void run_rounds(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	for (int ms = 0; ms < ROUNDS; ms++) {
		exchange(a, 2 * ms + 1, ms + 0.5, true);
		exchange(b, 2 * ms + 1, ms + 0.5, false);
		b->now += 0.125;
		fake_allreduce(a, ms + 1, 8);
		fake_allreduce(b, ms + 1, 8);
	}
	fake_trace_end(&trace);
}

static void expect_rounds(const struct examined *examined, double ms, double share)
{
	assert_int_equal(examined->unresolved, 0);
	assert_near(examined->run_ms, ms, 1e-9);
	assert_near(examined->waits_ms[0], 0.125 * ms, share);
	assert_near(examined->waits_ms[1], 0.25 * ms, share);
}

static void small_slices_give_the_waits_of_one_large_one(void **state)
{
	struct examined large = { 0 }, small = { .slice_calls = 7 };

	run_rounds(state);
	examine(*state, &large);
	examine(*state, &small);
	assert_int_equal(large.slices, 1);
	assert_true(small.slices > 10);
	expect_rounds(&large, ROUNDS, 0);
	expect_rounds(&small, ROUNDS, 0);
	assert_int_equal(large.extent.calls, 8 * ROUNDS);
	assert_int_equal(small.extent.calls, 8 * ROUNDS);
}

/* A piece holds 26 rounds, so the one that it cuts makes up to 4%. */
static void evenly_spread_pieces_stand_for_a_run_past_the_limit(void **state)
{
	struct examined examined = { .most_events = 2048 };

	run_rounds(state);
	examine(*state, &examined);
	assert_true(examined.extent.is_thinned);
	assert_int_equal(examined.slices, 8);
	assert_in_range(examined.extent.calls, 1500, 2048);
	expect_rounds(&examined, ROUNDS, 0.04);
}

static void a_short_window_of_such_a_run_is_examined_whole(void **state)
{
	struct examined examined = { { FAKE_MS(700), FAKE_MS(800) }, .most_events = 2048 };

	run_rounds(state);
	examine(*state, &examined);
	assert_false(examined.extent.is_thinned);
	assert_string_equal(examined.spans, "700-800x1");
	expect_rounds(&examined, 100, 0);
}

/* Barriers of 1 ms, which rank 1 joins half way through. */
static void be_busy(struct fake_lane *lane, int until)
{
	for (int ms = (int)lane->now; ms < until; ms++) {
		lane->now += 0.5 * lane->rank;
		fake_barrier(lane, ms + 1);
	}
}

static void leave_out(struct fake_lane *lane, int until, int barriers_before)
{
	const uint32_t process = lane->rank + 1;
	const int calls = until - (int)lane->now;

	FAKE_EVENT(trace.recording, process, FAKE_TID(process), FAKE_MS(until), .op = PTS_OP_GAP,
		   .flags = PTS_EVENT_BY_BUDGET, .bytes = calls);
	FAKE_EVENT(trace.recording, process, FAKE_TID(process), FAKE_MS(until), .site = 1,
		   .op = PTS_OP_COLLECTIVES_BEFORE, .comm = FAKE_WORLD, .bytes = barriers_before);
	lane->now = until;
}

static void expect_account(void **state, const char *row, const char *remark)
{
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, "SELECT * FROM examined", row);
	assert_string_equal(pts_scaled_remark(pts_profile_db(profile)).text, remark);
}

/*
 * 500 quiet ms, then 500 busy ones. Rank 0 is untraced from 540 to 960, rank 1 for less. Half of
 * its 40 calls before the gap take 20 ms, as do half of those after: each side stands for 210 ms.
 */
static void only_the_edges_of_windows_stand_for_a_gap(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2);
	struct examined examined = { 0 };

	for (struct fake_lane *lane = a; lane < a + 2; lane++) {
		fake_compute(lane, 500, solve);
		be_busy(lane, 540 + 10 * lane->rank);
		leave_out(lane, 960, 460);
		be_busy(lane, 1000);
	}
	fake_trace_end(&trace);
	examine(*state, &examined);
	assert_string_equal(examined.spans, "0-520x1 520-540x11.5 960-1000x6.25");
	assert_int_equal(examined.unresolved, 0);
	assert_near(examined.run_ms, 1000, 1e-9);
	assert_near(examined.waits_ms[0], 250, 1e-9);
	expect_account(state, "160|580|580|windows",
		       "These are estimates, scaled from 160 calls in 58% of the run: the time in "
		       "which all ranks were traced.");
}

static void a_rank_that_is_traced_throughout_is_examined_with_the_others(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;
	struct examined examined = { 0 };

	be_busy(a, 100);
	be_busy(b, 10);
	leave_out(b, 100, 100);
	fake_trace_end(&trace);
	examine(*state, &examined);
	assert_string_equal(examined.spans, "0-10x10");
	assert_near(examined.waits_ms[0], 50, 1e-9);
}

static void ranks_that_are_never_traced_together_give_no_slice(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	be_busy(a, 10);
	leave_out(a, 100, 100);
	leave_out(b, 50, 50);
	be_busy(b, 100);
	fake_trace_end(&trace);
	expect_account(state, "0|0|0|windows",
		       "Nothing was examined: at no time were all ranks traced; raise --budget.");
}

/* The weights of the two multiply. */
static void pieces_are_taken_from_windows_too(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2);
	struct examined examined = { .most_events = 512 };

	for (struct fake_lane *lane = a; lane < a + 2; lane++) {
		be_busy(lane, 400);
		leave_out(lane, 600, 600);
		be_busy(lane, 1000);
	}
	fake_trace_end(&trace);
	examine(*state, &examined);
	assert_true(examined.extent.is_thinned && examined.extent.has_gaps);
	assert_int_equal(examined.unresolved, 0);
	assert_near(examined.run_ms, 1000, 1e-9);
	assert_near(examined.waits_ms[0], 500, 0.02);
}

static void a_whole_run_needs_no_remark(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 1);

	be_busy(a, 10);
	fake_trace_end(&trace);
	expect_account(state, "10|10|1000|-", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(small_slices_give_the_waits_of_one_large_one),
		FAKE_TEST(evenly_spread_pieces_stand_for_a_run_past_the_limit),
		FAKE_TEST(a_short_window_of_such_a_run_is_examined_whole),
		FAKE_TEST(only_the_edges_of_windows_stand_for_a_gap),
		FAKE_TEST(a_rank_that_is_traced_throughout_is_examined_with_the_others),
		FAKE_TEST(ranks_that_are_never_traced_together_give_no_slice),
		FAKE_TEST(pieces_are_taken_from_windows_too),
		FAKE_TEST(a_whole_run_needs_no_remark),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
