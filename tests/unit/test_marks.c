/* The tables of regions, probes and user counters, over the whole run and in a window. */
#include <math.h>

#include "profile_checks.h"

#define MAIN FAKE_TID(1)
#define REGIONS "SELECT region, calls, total_s, logged_calls, estimated FROM regions"

enum mark {
	SOLVE = 1,
	STEP,
	OTHER_STEP,
	RESIDUAL
};

static void mark(struct fake_recording *recording, int id, int kind, const char *name)
{
	FAKE_ROW(recording, MARK, mark, 1, .id = id, .kind = kind, .name = pts_text(name));
}

static void begin(struct fake_recording *recording)
{
	fake_begin(recording);
	fake_rank(recording, 1, 1, 0, 1, 0, FAKE_MS(2000));
	mark(recording, SOLVE, PTS_MARK_REGION, "solve");
}

static void visit(struct fake_recording *recording, int from_ms, int to_ms, int depth, int flags)
{
	FAKE_ROW(recording, VISIT, visit, 1, FAKE_MS(to_ms), FAKE_MS(to_ms - from_ms), MAIN, SOLVE,
		 depth, flags);
}

static void total(struct fake_recording *recording, int at_ms, int id, int bucket, int calls,
		  int sum_ms)
{
	FAKE_ROW(recording, MARK_TOTAL, mark_total, 1, FAKE_MS(at_ms), id, bucket, calls,
		 FAKE_MS(sum_ms));
}

static int64_t bits(double value)
{
	int64_t result;

	memcpy(&result, &value, sizeof(result));
	return result;
}

static struct pts_profile *finish(struct fake_recording *recording, double from_s, double to_s)
{
	fake_tick(recording, FAKE_MS(1000), false);
	fake_end(recording, FAKE_MS(2000));
	return open_profile(recording,
			    isfinite(from_s) ? &(struct pts_window){ from_s, to_s } : NULL);
}

/* 100 to 400 ms with a recursion inside, and 900 to 1500 ms across a flush. */
static void log_every_visit(struct fake_recording *recording)
{
	begin(recording);
	visit(recording, 200, 300, 1, 0);
	visit(recording, 100, 400, 0, 0);
	visit(recording, 900, 1000, 0, PTS_VISIT_GOES_ON);
	visit(recording, 1000, 1500, 0, PTS_VISIT_CONTINUED);
	total(recording, 1000, SOLVE, 27, 1, 0);
	total(recording, 1000, SOLVE, 29, 1, 300);
	total(recording, 2000, SOLVE, 30, 1, 600);
}

static void the_whole_run_has_the_totals(void **state)
{
	log_every_visit(*state);
	PTS_AUTO(profile) struct pts_profile *profile = finish(*state, NAN, NAN);

	assert_rows(profile, REGIONS, "solve|3|900|3|0");
	assert_rows(profile, "SELECT kind, round(min_s, 3), round(max_s, 3), calls FROM durations",
		    "region|67|134|1\nregion|268|537|1\nregion|537|1074|1");
	assert_rows(profile, "SELECT thread, start_s, end_s, depth, continued FROM visits",
		    "0|200|300|1|0\n0|100|400|0|0\n0|900|1000|0|0\n0|1000|1500|0|1");
}

static void a_window_is_cut_exactly_from_the_visits(void **state)
{
	log_every_visit(*state);
	PTS_AUTO(profile) struct pts_profile *profile = finish(*state, 0.15, 1.2);

	assert_rows(profile, REGIONS, "solve|2|550|2|0");
	assert_rows(profile, "SELECT round(min_s, 3), calls FROM durations", "67|1\n537|1");
}

static void without_every_visit_a_window_is_an_estimate(void **state)
{
	begin(*state);
	visit(*state, 0, 1, 0, 0);
	total(*state, 1000, SOLVE, 20, 400, 400);
	total(*state, 2000, SOLVE, 20, 800, 800);
	PTS_AUTO(profile) struct pts_profile *profile = finish(*state, 0.5, 1.25);

	assert_rows(profile, REGIONS, "solve|400|400|0|1");
}

static void overloads_share_a_row_and_unseen_exits_give_no_time(void **state)
{
	begin(*state);
	mark(*state, STEP, PTS_MARK_PROBE, "step");
	mark(*state, OTHER_STEP, PTS_MARK_PROBE, "step");
	total(*state, 1000, STEP, 0, 5, 0);
	total(*state, 1000, OTHER_STEP, 0, 2, 0);
	total(*state, 1000, 99, 0, 1000, 0);
	PTS_AUTO(profile) struct pts_profile *profile = finish(*state, NAN, NAN);

	assert_rows(profile, "SELECT function, calls, total_s FROM probes", "step|7|-");
	assert_rows(profile, "SELECT count(*) FROM durations", "0");
}

static void a_counter_sums_its_flushes(void **state)
{
	begin(*state);
	mark(*state, RESIDUAL, PTS_MARK_COUNTER, "residual");
	FAKE_ROW(*state, MARK_VALUE, mark_value, 1, FAKE_MS(1000), RESIDUAL, 2, bits(3), bits(-1),
		 bits(4), bits(4));
	FAKE_ROW(*state, MARK_VALUE, mark_value, 1, FAKE_MS(2000), RESIDUAL, 1, bits(2), bits(2),
		 bits(2), bits(2));
	PTS_AUTO(profile) struct pts_profile *profile = finish(*state, NAN, NAN);

	assert_rows(profile, "SELECT counter, count, sum, min, max, last FROM user_counters",
		    "residual|3|5000|-1000|4000|2000");
	assert_rows(profile, "SELECT time_s, count, last FROM user_counter_series",
		    "1000|2|4000\n2000|1|2000");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(the_whole_run_has_the_totals),
		FAKE_TEST(a_window_is_cut_exactly_from_the_visits),
		FAKE_TEST(without_every_visit_a_window_is_an_estimate),
		FAKE_TEST(overloads_share_a_row_and_unseen_exits_give_no_time),
		FAKE_TEST(a_counter_sums_its_flushes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
