/* Pauses and --region: the time that figures cover. */
#include "fake_trace.h"
#include "merge/mask.h"
#include "merge/timeline.h"
#include "profile_checks.h"

#define PROFILE PTS_AUTO(profile) struct pts_profile
#define TIMES "SELECT rank, wall_s, compute_s, mpi_s, off_cpu_s, paused_s FROM ranks"
#define FUNCTIONS "SELECT rank, function, self_s FROM functions WHERE self_s AND NOT is_mpi"
#define CALLS "SELECT rank, function, calls, bytes FROM mpi_calls"
#define PATH "SELECT rank, function, seconds FROM critical_path"
#define WHOLE_NODE 0

enum {
	SOLVE = 1,
	EXCHANGE
};

FAKE_FUNCTION(solve)
FAKE_FUNCTION(pack)

static struct pts_profile *open_region(void **state, const char *name)
{
	return open_profile(*state, &(struct pts_window){ -INFINITY, INFINITY, name });
}

static void name_regions(struct fake_recording *recording, uint32_t process)
{
	FAKE_ROW(recording, MARK, mark, process, .id = SOLVE, .name = pts_text("solve"));
	FAKE_ROW(recording, MARK, mark, process, .id = EXCHANGE, .name = pts_text("exchange"));
}

static void visit(struct fake_recording *recording, uint32_t process, int mark, double from,
		  double to)
{
	FAKE_ROW(recording, VISIT, visit, process, FAKE_MS(to), FAKE_MS(to - from),
		 FAKE_TID(process), mark);
}

static void pause_from(struct fake_recording *recording, uint32_t process, double from, double to)
{
	FAKE_ROW(recording, HIATUS, hiatus, process, FAKE_MS(from), PTS_HIATUS_PAUSED, true);
	if (to != FAKE_NEVER)
		FAKE_ROW(recording, HIATUS, hiatus, process, FAKE_MS(to), PTS_HIATUS_PAUSED, false);
}

static void a_mask_joins_spans_that_come_in_any_order(void **state)
{
	static const struct pts_span spans[] = { { 50, 60 }, { 12, 15 }, { 10, 20 },
						 { 20, 30 }, { 9, 3 },	 { 70, 70 } };
	PTS_AUTO(mask) struct pts_mask mask = { 0 };
	PTS_AUTO(mask) struct pts_mask rest = { 0 };

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(spans); i++)
		assert_true(pts_mask_add(&mask, spans[i]));
	pts_mask_settle(&mask);
	assert_int_equal(mask.pieces.count, 2);
	assert_int_equal(pts_mask_ns(&mask, PTS_ALL_TIME), 30);
	assert_int_equal(pts_mask_ns(&mask, (struct pts_span){ 25, 52 }), 7);
	assert_true(pts_mask_has(&mask, 10) && !pts_mask_has(&mask, 30));
	assert_true(pts_mask_add_rest(&rest, &mask, (struct pts_span){ 15, 100 }));
	pts_mask_settle(&rest);
	assert_int_equal(pts_mask_ns(&rest, PTS_ALL_TIME), 20 + 40);
}

/* 40 ms: rank 0 solves for 30, and rank 1 for 10 and then waits for it. Both pack for 8. */
static void add_round(struct fake_lane *lanes, bool with_visits)
{
	for (int rank = 0; rank < 2; rank++) {
		struct fake_lane *lane = &lanes[rank];
		const double start = lane->now, solved = start + (rank ? 10 : 30);

		fake_compute(lane, solved, solve);
		fake_compute(lane, solved + 8, pack);
		fake_allreduce(lane, start + 40, 16);
		if (with_visits) {
			visit(lane->trace->recording, rank + 1, SOLVE, start, solved);
			visit(lane->trace->recording, rank + 1, EXCHANGE, solved, start + 40);
		}
	}
}

static void write_rounds(void **state)
{
	struct fake_trace trace;
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 2);

	name_regions(*state, 1);
	name_regions(*state, 2);
	for (int round = 0; round < 3; round++)
		add_round(lanes, true);
	fake_trace_end(&trace);
}

static void a_region_without_calls_has_only_its_computation(void **state)
{
	write_rounds(state);

	PROFILE *profile = open_region(state, "solve");

	assert_rows(profile, TIMES, "0|90|90|0|0|0\n1|30|30|0|0|0");
	assert_rows(profile, FUNCTIONS, "0|solve|90\n1|solve|30");
	assert_rows(profile, CALLS, "");
	assert_rows(profile, "SELECT count(*) FROM calls", "0");
	assert_rows(profile, "SELECT count(*) FROM samples", "120");
	assert_rows(profile, "SELECT count(*) FROM waits", "0");
	assert_rows(profile, PATH, "0|solve|90");
	assert_rows(profile, "SELECT repeats, seconds, h_bytes FROM supersteps", "3|90|0");
	assert_rows(profile, "SELECT seconds FROM replays WHERE scenario = 'recorded'", "90");
	assert_rows(profile, "SELECT count(*) FROM notes WHERE text LIKE '%region%'", "0");
}

static void a_wait_in_a_region_may_have_its_cause_outside(void **state)
{
	write_rounds(state);

	PROFILE *profile = open_region(state, "exchange");

	assert_rows(profile, TIMES, "0|30|24|6|0|0\n1|90|24|66|0|0");
	assert_rows(profile, FUNCTIONS, "0|pack|24\n1|pack|24");
	assert_rows(profile, CALLS, "0|MPI_Allreduce|3|48\n1|MPI_Allreduce|3|48");
	assert_rows(profile, "SELECT * FROM waits", "1|all-to-all|60");
	assert_rows(profile, "SELECT rank, function, seconds FROM root_causes", "0|solve|60");
	assert_rows(profile, "SELECT total(seconds) FROM critical_path WHERE function = 'pack'",
		    "24");
	assert_rows(profile, "SELECT total(seconds) FROM critical_path", "30");
}

static void a_region_combines_with_a_window(void **state)
{
	write_rounds(state);

	PROFILE *profile = open_profile(*state, &(struct pts_window){ 0.04, 0.1, "exchange" });

	assert_rows(profile, TIMES, "0|10|8|2|0|0\n1|40|16|24|0|0");
	assert_rows(profile, "SELECT rank, calls FROM mpi_calls", "0|1\n1|2");
}

static void expect_refusal(void **state, struct pts_window window, const char *words)
{
	const struct fake_recording *recording = *state;
	struct pts_profile *profile = NULL;
	struct pts_err err;

	assert_int_equal(pts_profile_open(recording->dir, &window, &profile, &err), -ESRCH);
	assert_non_null(strstr(err.text, words));
}

static void a_wrong_name_or_time_is_refused(void **state)
{
	write_rounds(state);
	expect_refusal(state, (struct pts_window){ 0, 1, "slove" },
		       "choose among \"solve\", \"exchange\"");
	expect_refusal(state, (struct pts_window){ 0.032, 0.039, "solve" }, "widen --from");
}

static void notes_tell_what_a_region_lacks(void **state)
{
	struct fake_recording *recording = *state;

	fake_begin(recording);
	for (int process = 1; process <= 3; process++) {
		fake_rank(recording, process, 1, process - 1, 3, 0, FAKE_MS(100));
		name_regions(recording, process);
	}
	visit(recording, 1, SOLVE, 10, 20);
	FAKE_ROW(recording, VISIT, visit, 3, FAKE_MS(50), FAKE_MS(20), FAKE_TID(3) + 1, SOLVE);
	FAKE_ROW(recording, MARK_TOTAL, mark_total, 1, FAKE_MS(100), SOLVE, 24, 10, FAKE_MS(100));
	FAKE_ROW(recording, MARK_TOTAL, mark_total, 3, FAKE_MS(100), SOLVE, 25, 1, FAKE_MS(20));
	fake_end(recording, FAKE_MS(101));

	PROFILE *profile = open_region(state, "solve");

	assert_rows(profile, "SELECT rank, wall_s FROM ranks", "0|10\n2|20");
	assert_note(profile, "cover 25% of the time");
	assert_note(profile, "Rank 1 has no visit");
	assert_note(profile, "On 1 of 3 ranks the main thread never enters");
	expect_refusal(state, (struct pts_window){ 0, 1, "exchange" }, "has no visit");
}

/* The region has the whole first interval, half of the second, and nothing of the third. */
static void untraced_calls_follow_the_traced_ones_or_the_samples(void **state)
{
	static const char *const functions[] = { "MPI_Barrier", "MPI_Bcast", "MPI_Comm_rank" };
	struct fake_recording *recording = *state;

	fake_begin(recording);
	fake_rank(recording, 1, 1, 0, 1, 0, FAKE_MS(300));
	name_regions(recording, 1);
	for (int site = 1; site <= 3; site++)
		fake_site(recording, 1, site, functions[site - 1]);
	visit(recording, 1, SOLVE, 0, 150);
	for (int i = 0; i < 4; i++) {
		FAKE_EVENT(recording, 1, FAKE_TID(1), FAKE_MS(120 + 10 * i), FAKE_MS(1), .site = 1);
		FAKE_ROW(recording, SAMPLE, sample, 1, FAKE_MS(160 + i), FAKE_TID(1), FAKE_MS(1),
			 .site = 2);
	}
	for (int flush = 100; flush <= 300; flush += 100)
		for (int site = 1; site <= 3; site++)
			FAKE_ROW(recording, COUNT, count, 1, FAKE_MS(flush) - 1, .site = site,
				 .calls = 100);
	fake_end(recording, FAKE_MS(301));

	PROFILE *profile = open_region(state, "solve");

	assert_rows(profile, "SELECT function, calls FROM mpi_calls",
		    "MPI_Barrier|175\nMPI_Bcast|100\nMPI_Comm_rank|150");
	assert_note(profile, "are estimates");
}

static void a_pause_is_in_no_figure(void **state)
{
	struct fake_trace trace;
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 2);

	add_round(lanes, false);
	pause_from(*state, WHOLE_NODE, 40, 1000);
	lanes[0].now = lanes[1].now = 1000;
	add_round(lanes, false);
	fake_trace_end(&trace);

	PROFILE *profile = open_profile(*state, NULL);

	assert_rows(profile, TIMES, "0|80|76|4|0|960\n1|80|36|44|0|960");
	assert_rows(profile, "SELECT start_s, end_s, traced_s FROM ranks WHERE rank = 0",
		    "0|1040|80");
	assert_rows(profile, "SELECT * FROM waits", "1|all-to-all|40");
	assert_rows(profile, "SELECT rank, function, seconds FROM root_causes", "0|solve|40");
	assert_rows(profile, "SELECT total(seconds) FROM critical_path", "80");
	assert_rows(profile, "SELECT total(seconds), max(scaled) FROM supersteps", "80|0");
	assert_rows(profile, "SELECT seconds FROM replays WHERE scenario = 'recorded'", "80");
	assert_rows(profile, "SELECT fraction, reason FROM examined", "1000|-");

	const struct pts_model *model = pts_profile_model(profile);
	const struct pts_time_axis axis =
		pts_time_axis_of((struct pts_span){ 0, FAKE_MS(1040) }, 2);
	struct pts_time_bin bins[2];
	struct pts_timeline timeline = { bins };
	struct pts_err err;

	assert_int_equal(pts_timeline_reduce(model, model->ranks.items, &axis, &timeline, &err), 0);
	assert_int_equal(bins[1].compute_ns, FAKE_MS(38));
	assert_int_equal(bins[1].paused_ns, FAKE_MS(480));
}

/* Both do the same work, and never wait. */
static void a_rank_that_is_paused_alone_is_neither_late_nor_idle(void **state)
{
	struct fake_trace trace;
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 2);

	pause_from(*state, 2, 100, 900);
	fake_compute(&lanes[0], 990, solve);
	fake_compute(&lanes[1], 100, solve);
	lanes[1].now = 900;
	fake_compute(&lanes[1], 990, solve);
	fake_barrier(&lanes[0], 1000);
	fake_barrier(&lanes[1], 1000);
	fake_trace_end(&trace);

	PROFILE *profile = open_profile(*state, NULL);

	assert_rows(profile, TIMES, "0|1000|990|10|0|0\n1|200|190|10|0|800");
	assert_rows(profile, "SELECT count(*) FROM findings", "0");
	assert_rows(profile, "SELECT count(*) FROM root_causes", "0");
	assert_rows(profile, "SELECT round(factor) = 5 FROM _pause_factors WHERE rank = 1", "1");
	assert_note(profile, "Rank 1 was paused for 0.8 s more");
}

static void a_pause_that_never_ends_is_explained(void **state)
{
	fake_begin(*state);
	pause_from(*state, WHOLE_NODE, 0, FAKE_NEVER);
	fake_rank(*state, 1, 1, 0, 1, FAKE_MS(10), FAKE_MS(110));
	fake_end(*state, FAKE_MS(120));

	PROFILE *profile = open_profile(*state, NULL);

	assert_rows(profile, TIMES, "0|0|0|0|0|100");
	assert_note(profile, "paused throughout");
}

static void the_sampler_costs_on_in_a_pause_of_the_rank_alone(void **state)
{
	fake_begin(*state);
	fake_rank(*state, 1, 1, 0, 1, FAKE_MS(10), FAKE_MS(110));
	pause_from(*state, WHOLE_NODE, 10, 30);
	pause_from(*state, 1, 50, FAKE_NEVER);
	FAKE_ROW(*state, COST, cost, 1, FAKE_MS(110), FAKE_MS(100), .shim_ns = FAKE_MS(1),
		 .sampler_ns = FAKE_MS(8));
	fake_end(*state, FAKE_MS(120));

	PROFILE *profile = open_profile(*state, NULL);

	/* It ran for 80 ms, of which 20 were recorded. */
	assert_rows(profile, "SELECT shim_s, sampler_s FROM costs", "1|2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_mask_joins_spans_that_come_in_any_order),
		FAKE_TEST(a_region_without_calls_has_only_its_computation),
		FAKE_TEST(a_wait_in_a_region_may_have_its_cause_outside),
		FAKE_TEST(a_region_combines_with_a_window),
		FAKE_TEST(a_wrong_name_or_time_is_refused),
		FAKE_TEST(notes_tell_what_a_region_lacks),
		FAKE_TEST(untraced_calls_follow_the_traced_ones_or_the_samples),
		FAKE_TEST(a_pause_is_in_no_figure),
		FAKE_TEST(a_rank_that_is_paused_alone_is_neither_late_nor_idle),
		FAKE_TEST(a_pause_that_never_ends_is_explained),
		FAKE_TEST(the_sampler_costs_on_in_a_pause_of_the_rank_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
