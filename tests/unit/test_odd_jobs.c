/* All analyses of waiting, on jobs that are not one whole world, fully traced. Times are in ms. */
#include "fake_trace.h"
#include "profile_checks.h"

#define SPLIT "SELECT waiting_s, transfer_s, unknown_s FROM rank_waits ORDER BY rank"
#define CAUSES "SELECT rank, function, seconds FROM root_causes WHERE seconds > 1e-6 ORDER BY 1, 2"
#define REPLAY(scenario) "SELECT seconds FROM replays WHERE scenario = '" scenario "'"

FAKE_FUNCTION(solve)

static struct fake_trace trace;

static void expect(const char *sql, const char *rows)
{
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(trace.recording, NULL);

	assert_rows(profile, sql, rows);
}

/* In the first world rank 1 waits 20 for rank 0, and in the second rank 2 waits 50 for rank 3. */
static void worlds_do_not_wait_for_each_other(void **state)
{
	static const double work[] = { 30, 10, 10, 60 };
	struct fake_lane *lanes = fake_trace_begin_worlds(&trace, *state, 4, 2);

	for (int i = 0; i < 4; i++) {
		fake_compute(&lanes[i], work[i], solve);
		fake_barrier(&lanes[i], i < 2 ? 32 : 62);
	}
	fake_trace_end(&trace);
	expect(SPLIT, "0|2|0\n20|2|0\n50|2|0\n0|2|0");
	expect(CAUSES, "0|solve|20\n3|solve|50");
	expect("SELECT seconds, w_s FROM supersteps WHERE synchronized ORDER BY world",
	       "32|30\n62|60");
	expect("SELECT rank, seconds FROM critical_path WHERE function = 'solve'", "3|60");
	expect(REPLAY("ideal-network"), "60");
}

/* Rank 2 may have come at any time, so what follows rank 0's entry cannot be divided. */
static void a_rank_without_a_log_leaves_the_rest_unknown(void **state)
{
	struct fake_lane *a = fake_trace_begin_worlds(&trace, *state, 2, 3), *b = a + 1;

	fake_compute(a, 30, solve);
	fake_compute(b, 10, solve);
	fake_barrier(a, 50);
	fake_barrier(b, 50);
	fake_trace_end(&trace);
	expect(SPLIT, "0|0|20\n20|0|20");
	expect(CAUSES, "0|solve|20");
	expect("SELECT total(seconds) FROM critical_path", "50");
	expect("SELECT total(seconds) FROM supersteps", "50");
	expect(REPLAY("ideal-network"), "50");
}

static void a_killed_job_is_explained_as_far_as_it_went(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_compute(a, 30, solve);
	fake_compute(b, 10, solve);
	for (struct fake_lane *lane = a; lane <= b; lane++) {
		fake_barrier(lane, 32);
		fake_compute(lane, 40, solve);
	}
	fake_end(trace.recording, FAKE_MS(40));
	expect(SPLIT, "0|2|0\n20|2|0");
	expect(CAUSES, "0|solve|20");
	expect("SELECT total(seconds) FROM critical_path", "40");
	expect("SELECT seconds, site = '[end of the recording]' FROM supersteps", "32|0\n8|1");
	expect(REPLAY("ideal-network"), "38");
}

/* Rounds of 10, in which rank 0 works for 9 and the others for 1. Then the trace ends. */
static struct fake_lane *trace_rounds(void **state, int ranks, int rounds)
{
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, ranks);

	for (int round = 0; round < rounds; round++)
		for (int i = 0; i < ranks; i++) {
			fake_compute(&lanes[i], 10 * round + (i ? 1 : 9), solve);
			fake_allreduce(&lanes[i], 10 * round + 10, 8);
		}
	return lanes;
}

/* The untraced call lasts 500 on rank 0, which has two calls of 1 to go by. All have 1 of transfer.
 */
static void too_few_calls_are_divided_like_those_of_other_ranks(void **state)
{
	struct fake_lane *lanes = trace_rounds(state, 10, 2);

	for (int i = 0; i < 10; i++)
		fake_untraced(&lanes[i], 520, "MPI_Allreduce");
	fake_trace_end(&trace);
	expect(SPLIT " LIMIT 1", "499|3|0");
}

/* The window alone would give rank 0 nine tenths of the run. */
static void scaled_computation_is_held_to_the_ranks_own(void **state)
{
	struct fake_lane *lanes = trace_rounds(state, 2, 20);

	for (int i = 0; i < 2; i++)
		fake_untraced(&lanes[i], 1000, "MPI_Allreduce");
	fake_trace_end(&trace);
	expect("SELECT total(seconds), total(w_s) FROM supersteps", "1000|180");
	expect("SELECT total(compute_s) FROM superstep_ranks GROUP BY rank", "180\n20");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(worlds_do_not_wait_for_each_other),
		FAKE_TEST(a_rank_without_a_log_leaves_the_rest_unknown),
		FAKE_TEST(a_killed_job_is_explained_as_far_as_it_went),
		FAKE_TEST(too_few_calls_are_divided_like_those_of_other_ranks),
		FAKE_TEST(scaled_computation_is_held_to_the_ranks_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
