/* Hand-worked traces, cut into supersteps. Times are in ms. */
#include <math.h>

#include "analysis/superstep_bars.h"
#include "analysis/superstep_fit.h"
#include "fake_trace.h"
#include "profile_checks.h"

FAKE_FUNCTION(solve)
FAKE_FUNCTION(check)

/*
 * Three rounds of 50. Rank 0 computes for 30 and sends 1000 bytes to each of two others, which
 * compute for 10 and 20; a barrier ends at 35. Then rank 2 computes longest, for 12, and a
 * reduction of 8 bytes ends at 50. After the last round, rank 1 computes for 7.
 */
static void write_rounds(struct fake_recording *recording)
{
	struct fake_trace trace;
	struct fake_lane *lanes = fake_trace_begin(&trace, recording, 3);

	for (int rank = 0; rank < 3; rank++) {
		struct fake_lane *lane = &lanes[rank];

		for (int start = 0; start < 150; start += 50) {
			fake_compute(lane, start + (rank ? 10 * rank : 30), solve);
			for (int to = 1; !rank && to < 3; to++)
				fake_send(lane, start + 30 + to, to, 1000);
			if (rank)
				fake_recv(lane, start + 33, 0, 1000);
			fake_barrier(lane, start + 35);
			fake_compute(lane, start + 45 + rank, check);
			fake_allreduce(lane, start + 50, 8);
		}
	}
	fake_compute(&lanes[1], 157, solve);
	fake_trace_end(&trace);
}

static void repeats_of_a_site_fold_into_a_row(void **state)
{
	write_rounds(*state);
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile,
		    "SELECT step, function, repeats, seconds, w_s, h_bytes, each_s, w_each_s,"
		    " h_each_bytes, synchronized, scaled FROM supersteps",
		    "1|MPI_Barrier|3|105|90|6000|35|30|2000|1|0\n"
		    "2|MPI_Allreduce|3|45|36|24|15|12|8|1|0\n"
		    "3|MPI_Finalize|1|7|7|0|7|7|0|0|0");
	assert_rows(profile,
		    "SELECT count(*) FROM supersteps JOIN mpi_sites USING (function, site)"
		    " WHERE rank = 0 AND synchronized",
		    "2");
	assert_rows(profile, "SELECT * FROM superstep_ranks WHERE step = 1",
		    "1|0|90|0|6000\n1|1|30|3000|0\n1|2|60|3000|0");
	assert_rows(profile, "SELECT * FROM superstep_bars WHERE bar = 3",
		    "3|0|0|0|2000|1|1|50|85|30|2000\n"
		    "3|1|1|1000|0|1|1|50|85|30|2000\n"
		    "3|2|2|1000|0|1|1|50|85|30|2000");
}

/* 5 beyond w for 2000 bytes, and 3 for 8. */
static void g_and_l_come_from_the_run(void **state)
{
	write_rounds(*state);
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile,
		    "SELECT round(g_s_per_byte * 1992, 9), round(l_s + 8 * g_s_per_byte, 9),"
		    " supersteps FROM superstep_fit",
		    "2|3|6");
	assert_rows(profile, "SELECT round(cost_s, 9) FROM supersteps", "105\n45\n7");
}

/* Each exchange of 1 MB takes 2 ms, and all supersteps are alike. */
static void the_replay_gives_g_where_the_supersteps_cannot(void **state)
{
	struct fake_trace alike;
	struct fake_lane *lanes = fake_trace_begin(&alike, *state, 2);

	for (int round = 0; round < 4; round++)
		for (int i = 0; i < 2; i++) {
			fake_compute(&lanes[i], 10 * round + 8, solve);
			fake_sendrecv(&lanes[i], 10 * round + 10, !i, !i, 1000000);
			fake_barrier(&lanes[i], 10 * round + 10);
		}
	fake_trace_end(&alike);

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(alike.recording, NULL);

	assert_rows(profile, "SELECT g_s_per_byte * 1e6, g_is_replayed FROM superstep_fit", "2|1");
}

static void a_time_window_cuts_the_steps_at_its_ends(void **state)
{
	write_rounds(*state);
	PTS_AUTO(profile)
	struct pts_profile *profile = open_profile(*state, &(struct pts_window){ 0.055, 0.105 });

	assert_rows(
		profile,
		"SELECT coalesce(function, site), repeats, seconds, w_s, each_s FROM supersteps",
		"MPI_Barrier|1|30|25|-\nMPI_Allreduce|1|15|12|15\n[end not traced]|-|5|5|-");
}

static void only_blocking_meetings_of_all_ranks_cut(void **state)
{
	struct fake_trace trace;
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 3);
	int pair = fake_comm(&trace, 3), everyone = fake_comm(&trace, 7);

	for (struct fake_lane *lane = lanes; lane < lanes + 3; lane++) {
		fake_compute(lane, 10, solve);
		lane->comm = pair;
		if (lane->rank < 2)
			fake_barrier(lane, 11);
		lane->comm = FAKE_WORLD;
		fake_collective(lane, 12, "MPI_Bcast", 0, 100);
		fake_wait(lane, 14, fake_icollective(lane, "MPI_Ibarrier", PTS_PEER_NONE, 0));
		lane->comm = everyone;
		fake_collective(lane, 20, "MPI_Alltoall", PTS_PEER_NONE, 300);
	}
	fake_trace_end(&trace);
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, "SELECT function, seconds, w_s, h_bytes, cost_s FROM supersteps",
		    "MPI_Alltoall|20|10|400|-\nMPI_Finalize|0|0|0|0");
}

static void ranks_may_meet_from_different_sites(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	a->caller = solve;
	b->caller = check;
	fake_barrier(a, 5);
	fake_barrier(b, 6);
	fake_trace_end(&trace);
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(
		profile,
		"SELECT site GLOB 'solve *', repeats, seconds FROM supersteps WHERE synchronized",
		"1|1|6");
}

/* Ranks 0 and 1 put 100 bytes into rank 2, which after a fence gets 30 from each. */
static void one_sided_bytes_count_at_both_ends(void **state)
{
	const struct pts_event_row put = { .op = PTS_OP_PUT, .peer = 2, .bytes = 100 };
	struct fake_trace trace;
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 3);

	for (struct fake_lane *lane = lanes; lane < lanes + 3; lane++) {
		if (lane->rank < 2)
			fake_call(lane, 1, "MPI_Put", &put, 1);
		fake_collective(lane, 5, "MPI_Win_fence", PTS_PEER_NONE, 0);
		for (int from = 0; lane->rank == 2 && from < 2; from++)
			fake_call(lane, 6 + from, "MPI_Get",
				  &(struct pts_event_row){
					  .op = PTS_OP_GET, .peer = from, .bytes = 30 },
				  1);
		fake_compute(lane, 9, solve);
	}
	fake_trace_end(&trace);
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, "SELECT function, h_bytes FROM supersteps",
		    "MPI_Win_fence|200\nMPI_Finalize|60");
	assert_rows(profile, "SELECT bytes_in, bytes_out FROM superstep_ranks WHERE rank = 1",
		    "0|100\n0|30");
}

/* Two ranks, of which each slice may hold either one's return from a barrier, or both. */
struct made_slice {
	double from, enter, exits[2]; /* An exit of 0 is in another slice. */
	bool continues;
	double weight;
};

static void take_made_slice(struct pts_cutter *cutter, struct made_slice made)
{
	static const struct pts_site site = { "MPI_Barrier", .label = "here" };
	static const struct pts_rank ranks[2] = {
		{ .world_size = 2, .end_ns = INT64_MAX },
		{ .rank = 1, .world_rank = 1, .world_size = 2, .end_ns = INT64_MAX },
	};
	struct pts_meeting meeting = { PTS_PATTERN_BARRIER, .members = 2, .is_global = true };
	struct pts_member members[2];
	struct pts_step steps[2];
	struct pts_act acts[2];
	struct pts_lane lanes[2];
	struct pts_err err;

	for (int i = 0; i < 2; i++) {
		struct pts_party party = { i, made.exits[i] ? 0 : PTS_NOWHERE,
					   FAKE_MS(made.enter) };

		members[i] = (struct pts_member){ party, party, .bytes_out = 10L * (i + 1) };
		acts[i] = (struct pts_act){ PTS_ACT_LEAVE, i };
		steps[i] = (struct pts_step){ party.enter, FAKE_MS(made.exits[i]), .site = &site,
					      .acts = 1 };
		lanes[i] =
			(struct pts_lane){ &ranks[i], .is_main = true, .from = FAKE_MS(made.from),
					   .steps = { &steps[i], made.exits[i] > 0 },
					   .acts = { &acts[i], 1 } };
	}
	const struct pts_slice slice = { .continues = made.continues,
					 .weight = made.weight,
					 .lanes = { lanes, 2 },
					 .meetings = { &meeting, 1 },
					 .members = { members, 2 } };

	assert_int_equal(pts_cutter_take(cutter, &slice, &err), 0);
}

static const struct pts_superstep_row *only_row(struct pts_cutter *cutter)
{
	struct pts_superstep_row *const *rows;
	struct pts_err err;
	size_t count;

	assert_int_equal(pts_cutter_finish(cutter, &rows, &count, &err), 0);
	assert_int_equal(count, 1);
	return rows[0];
}

static void a_meeting_that_two_slices_share_counts_once(void **state)
{
	PTS_AUTO(cutter)
	struct pts_cutter *cutter = pts_cutter_create((struct pts_cutter_options){ 0 });

	(void)state;
	take_made_slice(cutter, (struct made_slice){ 0, 10, { 11, 0 }, false, 1 });
	take_made_slice(cutter, (struct made_slice){ 0, 10, { 0, 14 }, true, 1 });
	const struct pts_superstep_row *row = only_row(cutter);

	assert_true(row->repeats == 1 && row->whole.count == 1);
	assert_true(row->ns == FAKE_MS(14) && row->most.compute_ns == FAKE_MS(10));
	assert_true(row->most.h == 20);
}

static void weights_scale_the_sums_and_not_each_repeat(void **state)
{
	PTS_AUTO(cutter)
	struct pts_cutter *cutter = pts_cutter_create((struct pts_cutter_options){ 0 });

	(void)state;
	take_made_slice(cutter, (struct made_slice){ 100, 103, { 104, 104 }, false, 5 });
	take_made_slice(cutter, (struct made_slice){ 104, 112, { 114, 114 }, true, 5 });
	const struct pts_superstep_row *row = only_row(cutter);

	assert_true(row->is_scaled && row->repeats == 10);
	assert_true(row->ns == FAKE_MS(70) && row->most.compute_ns == FAKE_MS(55));
	assert_true(row->whole.count == 1 && row->whole.ns == FAKE_MS(10));
}

static void the_fit_ignores_stragglers_and_needs_two_sizes(void **state)
{
	static struct pts_superstep_fit varied, alike;

	(void)state;
	for (int i = 0; i < 3000; i++) {
		double h = i % 3 * 1e5, delay = i % 7 ? 0 : 0.004;

		pts_superstep_fit_add(&varied, h, 2e-6 + h * 1e-9 + delay);
		pts_superstep_fit_add(&alike, 1e5, 1e-4);
	}
	struct pts_bsp_costs costs = pts_superstep_fit_solve(&varied);

	assert_true(fabs(costs.g - 1e-9) < 1e-15 && fabs(costs.l - 2e-6) < 1e-12);
	costs = pts_superstep_fit_solve(&alike);
	assert_true(isnan(costs.g) && isnan(costs.l));
}

/* The rank that comes last to a barrier often leaves it first. */
static void a_head_start_leaves_nothing_for_l(void **state)
{
	static struct pts_superstep_fit fit;

	(void)state;
	for (int i = 0; i < 10; i++)
		pts_superstep_fit_add(&fit, 0, -1e-6);
	assert_true(pts_superstep_fit_solve(&fit).l == 0);
}

static void many_supersteps_share_bars_and_lose_nothing(void **state)
{
	static struct pts_superstep_bars bars;
	struct pts_superstep_row rows[2] = { { .world_size = 1000 }, { .world_size = 1000 } };
	const int64_t count = 50000, ns = 7000;
	int64_t supersteps = 0, until = 0;
	double bytes = 0;

	(void)state;
	for (int64_t i = 0; i < count; i++)
		pts_superstep_bars_add(
			&bars, &(struct pts_superstep){ &rows[i % 2],
							{ i * ns, (i + 1) * ns },
							.bands[PTS_BANDS - 1].bytes_in = 3 });
	assert_in_range(bars.count, PTS_MOST_BARS / 4, PTS_MOST_BARS);
	for (size_t i = 0; i < bars.count; i++) {
		const struct pts_superstep_bar *bar = &bars.items[i];

		assert_int_equal(bar->sum.span.from, until);
		assert_int_equal(bar->is_mixed, bar->supersteps > 1);
		until = bar->sum.span.to;
		supersteps += bar->supersteps;
		bytes += bar->sum.bands[PTS_BANDS - 1].bytes_in;
	}
	assert_true(supersteps == count && until == count * ns && bytes == 3.0 * (double)count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(repeats_of_a_site_fold_into_a_row),
		FAKE_TEST(g_and_l_come_from_the_run),
		FAKE_TEST(the_replay_gives_g_where_the_supersteps_cannot),
		FAKE_TEST(a_time_window_cuts_the_steps_at_its_ends),
		FAKE_TEST(only_blocking_meetings_of_all_ranks_cut),
		FAKE_TEST(one_sided_bytes_count_at_both_ends),
		FAKE_TEST(ranks_may_meet_from_different_sites),
		cmocka_unit_test(a_meeting_that_two_slices_share_counts_once),
		cmocka_unit_test(weights_scale_the_sums_and_not_each_repeat),
		cmocka_unit_test(the_fit_ignores_stragglers_and_needs_two_sizes),
		cmocka_unit_test(a_head_start_leaves_nothing_for_l),
		cmocka_unit_test(many_supersteps_share_bars_and_lose_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
