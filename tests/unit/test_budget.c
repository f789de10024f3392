/* The pace, the windows, a rank's allowance, and the account of its cost. */
#include <math.h>
#include <sys/param.h>

#include "agent/budget.h"
#include "agent/costs.h"
#include "agent/ration.h"
#include "profile_checks.h"

#define S PTS_NS_PER_S
#define START (1700000000 * S)
#define EVENT_NS 30
#define AGENT_EVENT_NS 70

static const struct pts_settings usual = { .budget_ppm = 10000, .pace = { START, 300 * S } };

static void the_factor_doubles_with_the_jobs_age(void **state)
{
	(void)state;
	assert_int_equal(pts_pace_factor(&usual.pace, START - S), 1);
	assert_int_equal(pts_pace_factor(&usual.pace, START + 300 * S - 1), 1);
	assert_int_equal(pts_pace_factor(&usual.pace, START + 300 * S), 2);
	assert_int_equal(pts_pace_factor(&usual.pace, START + 1199 * S), 4);
	assert_int_equal(pts_pace_factor(&usual.pace, START + 86400 * S), 512);
	assert_int_equal(pts_pace_factor(&usual.pace, 2 * START), PTS_PACE_MAX_FACTOR);
	assert_int_equal(pts_pace_factor(&(struct pts_pace){ 0 }, START), 1);
	/* 300 s, eight stretches that count as 150 s, and 9,600 s at 1 in 512. */
	assert_int_equal(pts_pace_thinned_age_ns(&usual.pace, START + 86400 * S), FAKE_MS(1518750));
}

static void a_wrong_wall_clock_does_not_thin_a_young_job(void **state)
{
	struct pts_pace pace = usual.pace;

	(void)state;
	pts_pace_join(&pace, START + 5 * S);
	assert_int_equal(pace.start, START);
	pts_pace_join(&pace, START + 3600 * S);
	assert_int_equal(pts_pace_factor(&pace, START + 3610 * S), 1);
	pts_pace_join(&pace, START);
	assert_int_equal(pts_pace_factor(&pace, START + 300 * S), 2);
}

static void a_wall_clock_that_is_set_forward_does_not_thin_the_job(void **state)
{
	const int64_t step = 3600 * S;
	struct pts_settings settings = usual;
	struct pts_costs costs;

	(void)state;
	settings.pace.start = pts_clock_ns(CLOCK_REALTIME) - step;
	pts_costs_init(&costs, &settings);
	/* The round before saw the job start, by a clock that was an hour slow. */
	costs.realtime = settings.pace.start;
	costs.now = pts_clock_ns(CLOCK_MONOTONIC);
	pts_costs_begin_round(&costs, costs.now, false);
	assert_int_equal(costs.governor.samples.factor, 1);
}

static void windows_go_on_when_the_wall_clock_is_set_back(void **state)
{
	struct pts_budget budget = { .window = START + 3600 * S };

	(void)state;
	pts_budget_review(&budget, &usual, &(struct pts_spending){ START, START + 10 * S });
	assert_int_equal(budget.window, pts_budget_window_at(&usual.pace, START + 10 * S));
}

static void each_second_has_one_window_at_any_of_its_ticks(void **state)
{
	const struct pts_pace steady = { 0 };
	int at_tick[10] = { 0 };

	(void)state;
	for (int64_t second = START; second < START + 1000 * S; second += S) {
		int64_t opening = pts_budget_window_at(&steady, second + S - 1);

		assert_in_range(opening, second, second + S - 1);
		assert_int_equal(pts_budget_window_at(&steady, opening), opening);
		assert_true(pts_budget_window_at(&steady, opening - 1) < second);
		at_tick[(opening - second) / PTS_BUDGET_TICK_NS]++;
	}
	for (int tick = 0; tick < 10; tick++)
		assert_in_range(at_tick[tick], 70, 130);
}

static void an_older_node_has_only_windows_that_a_younger_one_has(void **state)
{
	const struct pts_pace older = { START - 1200 * S, 300 * S };
	int64_t previous = 0;
	int windows = 0;

	(void)state;
	for (int64_t now = START + 8 * S - 1; now < START + 256 * S; now += 8 * S) {
		int64_t opening = pts_budget_window_at(&older, now);

		assert_int_equal(pts_budget_window_at(&usual.pace, opening), opening);
		windows += opening > previous;
		previous = opening;
	}
	assert_int_equal(windows, 32);
}

struct rank {
	int64_t burst, calls_per_tick; /* The burst comes in the first tick. */
	int64_t call_ns, sampler_ns_per_tick;
	/* What came of it. */
	int64_t untraced, windows, shortest_window;
	struct pts_spending spending;
};

static double run_for(struct rank *rank, int seconds)
{
	struct pts_spending *spending = &rank->spending;
	struct pts_budget budget = { 0 };
	uint64_t shut_in = UINT64_MAX;

	*spending =
		(struct pts_spending){ START, START, .shim.event_ns = EVENT_NS, .event_bytes = 1 };
	rank->shortest_window = INT64_MAX;
	for (int tick = 0; tick < 10 * seconds; tick++) {
		int64_t calls = rank->calls_per_tick + (tick ? 0 : rank->burst);
		int64_t left = (int64_t)(pts_budget_first_allowance(&usual) + budget.allowance) -
			       spending->shim.events;
		int64_t traced = shut_in == budget.window ? 0 : MIN(MAX(left, 0), calls);

		if (traced < calls && shut_in != budget.window) {
			shut_in = budget.window;
			rank->windows++;
			rank->shortest_window = MIN(rank->shortest_window, traced);
		}
		rank->untraced += calls - traced;
		spending->now += PTS_BUDGET_TICK_NS;
		spending->shim.events += traced;
		spending->shim.cost_ns += calls * rank->call_ns + traced * EVENT_NS;
		spending->agent_ns += traced * AGENT_EVENT_NS;
		spending->sampler_ns += rank->sampler_ns_per_tick;
		pts_budget_review(&budget, &usual, spending);
	}
	return 100 *
	       pts_seconds(spending->shim.cost_ns + spending->sampler_ns + spending->agent_ns) /
	       seconds;
}

static void a_job_that_fits_is_traced_whole_with_its_first_burst(void **state)
{
	struct rank rank = { .burst = 50000,
			     .calls_per_tick = 4000,
			     .sampler_ns_per_tick = 400000 };

	(void)state;
	assert_true(run_for(&rank, 100) < 1);
	assert_int_equal(rank.untraced, 0);
}

static void events_get_what_counting_and_samples_leave(void **state)
{
	/* Counting takes 0.2% and samples 0.4%, which leaves 0.3% of the 0.9% aimed at. */
	struct rank rank = { .calls_per_tick = 200000,
			     .call_ns = 1,
			     .sampler_ns_per_tick = 400000 };

	(void)state;
	assert_true(fabs(run_for(&rank, 100) - 0.91) < 0.01);
	assert_in_range(rank.spending.shim.events, 3000000, 3100000);
	assert_in_range(rank.windows, 100, 101);
}

static void windows_keep_a_floor_when_counting_alone_is_over_budget(void **state)
{
	struct rank rank = { .calls_per_tick = 400000, .call_ns = 5 };

	(void)state;
	assert_true(fabs(run_for(&rank, 100) - 2.12) < 0.03);
	assert_in_range(rank.windows, 100, 101);
	assert_in_range(rank.shortest_window, 9900, 10100);
}

static void a_small_budget_lowers_the_rate_to_a_prime(void **state)
{
	(void)state;
	assert_int_equal(pts_budget_rate_hz(1000000), 199);
	assert_int_equal(pts_budget_rate_hz(10000), 199);
	assert_int_equal(pts_budget_rate_hz(5000), 97);
	assert_int_equal(pts_budget_rate_hz(1000), 19);
	assert_int_equal(pts_budget_rate_hz(100), 1);
}

static void a_node_thins_ahead_only_while_its_excess_grows(void **state)
{
	struct pts_thinning thinning = { PTS_RATION_SAMPLES, 1 };
	double ration = pts_ration_bytes(PTS_RATION_SAMPLES, &usual.pace, START);

	(void)state;
	pts_thinning_review(&thinning, &usual.pace, START, ration - 1);
	assert_int_equal(thinning.factor, 1);
	pts_thinning_review(&thinning, &usual.pace, START, ration + 1e5);
	assert_int_equal(thinning.factor, 2);
	pts_thinning_review(&thinning, &usual.pace, START + S, ration + 1e5 + 100);
	pts_thinning_follow_pace(&thinning, &usual.pace, START + 300 * S);
	assert_int_equal(thinning.factor, 2);
}

/* Two ranks from 100 ms to 1,100 ms. The second has four busy threads. */
static void write_costs(struct fake_recording *recording)
{
	fake_begin(recording);
	for (int process = 1; process <= 2; process++) {
		fake_rank(recording, process, 7, process - 1, 2, FAKE_MS(100), FAKE_MS(1100));
		FAKE_ROW(recording, COST, cost, process, FAKE_MS(200), FAKE_MS(200), FAKE_MS(1),
			 FAKE_MS(4), FAKE_MS(6), 5000, 1);
		FAKE_ROW(recording, COST, cost, process, FAKE_MS(1100), FAKE_MS(900), 0,
			 FAKE_MS(18), 0, 5000, 2);
		FAKE_ROW(recording, COST, cost, process, FAKE_MS(1200), FAKE_MS(100), 0, 0,
			 FAKE_MS(50), 5000, 4);
	}
	for (int thread = 0; thread < 4; thread++)
		FAKE_ROW(recording, SAMPLE, sample, 2, .time = FAKE_MS(1000),
			 .tid = FAKE_TID(2) + thread, .weight_ns = S);
	fake_end(recording, FAKE_MS(1200));
}

static void the_overhead_is_what_falls_in_the_span_of_the_dearest_rank(void **state)
{
	write_costs(*state);

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile,
		    "SELECT rank, shim_s, sampler_s, agent_s, overhead_pct, budget_pct, thinning "
		    "FROM costs",
		    "0|1|20|3|2400|500|2\n1|1|5|3|900|500|2");
	assert_rows(profile, "SELECT overhead_pct, trace FROM run", "2400|auto");
}

static void a_time_filter_takes_its_share_of_the_cost(void **state)
{
	write_costs(*state);

	PTS_AUTO(profile)
	struct pts_profile *profile = open_profile(*state, &(struct pts_window){ 0.2, 0.65 });

	assert_rows(profile, "SELECT shim_s, sampler_s, agent_s FROM costs WHERE rank = 0",
		    "0|9|0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_factor_doubles_with_the_jobs_age),
		cmocka_unit_test(a_wrong_wall_clock_does_not_thin_a_young_job),
		cmocka_unit_test(a_wall_clock_that_is_set_forward_does_not_thin_the_job),
		cmocka_unit_test(windows_go_on_when_the_wall_clock_is_set_back),
		cmocka_unit_test(each_second_has_one_window_at_any_of_its_ticks),
		cmocka_unit_test(an_older_node_has_only_windows_that_a_younger_one_has),
		cmocka_unit_test(a_job_that_fits_is_traced_whole_with_its_first_burst),
		cmocka_unit_test(events_get_what_counting_and_samples_leave),
		cmocka_unit_test(windows_keep_a_floor_when_counting_alone_is_over_budget),
		cmocka_unit_test(a_small_budget_lowers_the_rate_to_a_prime),
		cmocka_unit_test(a_node_thins_ahead_only_while_its_excess_grows),
		FAKE_TEST(the_overhead_is_what_falls_in_the_span_of_the_dearest_rank),
		FAKE_TEST(a_time_filter_takes_its_share_of_the_cost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
