/* Hand-worked traces for the replay. Times are in ms. */
#include "analysis/prediction_plan.h"
#include "base/figure.h"
#include "fake_trace.h"
#include "profile_checks.h"

#define REPLAYS "SELECT scenario, seconds FROM replays WHERE scenario != 'small-messages'"
#define GAIN(scenario) "SELECT gain_s FROM replays WHERE scenario = '" scenario "'"
#define SMALL 8

FAKE_FUNCTION(solve)
FAKE_FUNCTION(pack)
FAKE_FUNCTION(step)

static struct fake_trace trace;
static struct pts_profile *profile;
static struct pts_outcome outcome;
static double first_superstep_ms;

static int tear_down(void **state)
{
	pts_profile_free(PTS_MOVE(profile));
	return fake_teardown(state);
}

static void finish(void)
{
	fake_trace_end(&trace);
	profile = open_profile(trace.recording, NULL);
}

static double replay_in_slices(struct pts_scenario scenario, int64_t calls)
{
	const struct pts_examination examination = {
		pts_profile_model(profile), pts_profile_namer(profile), pts_profile_stacks(profile),
		pts_profile_db(profile),    { 0, PTS_TIME_LIMIT },	calls,
	};
	const struct pts_scenario scenarios[] = { { 0 }, scenario };
	PTS_AUTO(replay) struct pts_replay *replay = NULL;
	struct pts_err err;

	if (pts_replay_open(&examination, scenarios, 2, &replay, &err) ||
	    pts_examine(&examination, pts_replay_take, replay, &err) ||
	    pts_replay_outcome(replay, 1, &outcome, &err))
		fail_msg("%s", err.text);
	first_superstep_ms = outcome.superstep_count ? outcome.supersteps[0]->ns / 1e6 : NAN;
	return 1000 * outcome.seconds;
}

#define assert_ms(actual, expected)                                                                \
	assert_string_equal(PTS_FIGURE("%.3f", actual).text,                                       \
			    PTS_FIGURE("%.3f", (double)(expected)).text)
#define REPLAY(...) replay_in_slices((struct pts_scenario){ __VA_ARGS__ }, 0)

static double faster(const char *function, double factor)
{
	const struct pts_speedup speedup = {
		.function = pts_namer_intern(pts_profile_namer(profile), function), .factor = factor
	};
	const struct pts_pace pace = { &speedup, 1, 1, 1 };

	return REPLAY(.stretch = pts_pace_stretch, .context = &pace);
}

/* Between nodes L is 1 ms, o 0.5 ms, and 1,000 bytes take 1 ms. Within one, all is free. */
static struct pts_machine slow_machine(void)
{
	struct pts_machine machine = pts_machine_unknown();

	machine.between = (struct pts_route){ 1e-3, 0.5e-3, 1e6, 0, 8000 };
	machine.within = (struct pts_route){ 0, 0, INFINITY, 0, INFINITY };
	return machine;
}

static double on_nodes_of(int ranks_per_node)
{
	const struct pts_machine machine = slow_machine();

	return REPLAY(.machine = &machine, .ranks_per_node = ranks_per_node);
}

/* The two messages take 2 and 3 ms, so that the model has 2.5 ms for each. */
static void write_chain(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 3), *b = a + 1, *c = a + 2;

	a->caller = step;
	fake_compute(a, 30, solve);
	fake_send(a, 31, 1, SMALL);
	fake_compute(b, 10, solve);
	fake_recv(b, 32, 0, SMALL);
	fake_compute(b, 50, pack);
	fake_send(b, 51, 2, SMALL);
	fake_compute(c, 25, solve);
	fake_recv(c, 53, 1, SMALL);
	fake_compute(c, 70, pack);
	finish();
}

static void a_chain_follows_the_network(void **state)
{
	write_chain(state);
	assert_ms(REPLAY(0), 70);
	assert_rows(profile, GAIN("ideal-network"), "5");
	assert_rows(profile, GAIN("small-messages"), "5");
	/* The quicker message gives the latency as 2 ms. */
	assert_ms(REPLAY(.has_latency = true, .latency = 0.012), 90);
	/* 8 bytes take 4 ms. */
	assert_ms(REPLAY(.bandwidth = 2000), 78);
}

static void a_function_is_faster_with_its_callees(void **state)
{
	write_chain(state);
	assert_ms(faster("pack", 2), 52.5);
	assert_ms(faster("step", 2), 55);
	/* Rank 1 has 10 ms of its own, and its receive takes 2 ms at the least. */
	assert_ms(faster("step", 30), 49.5);
}

/* The mean of both messages, 11 ms, lands on the critical path. */
static void the_own_machine_is_a_model_that_can_be_wrong(void **state)
{
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 4);

	fake_send(&lanes[0], 1, 1, SMALL);
	fake_recv(&lanes[1], 1, 0, SMALL);
	fake_compute(&lanes[1], 50, solve);
	fake_send(&lanes[2], 1, 3, SMALL);
	fake_recv(&lanes[3], 21, 2, SMALL);
	finish();
	assert_ms(REPLAY(.keeps_our_cost = true), 60);
	assert_ms(1000 * outcome.measured_s, 50);
}

/* In each of 200 rounds, both ranks make a call that needs no partner, and then meet. */
static void write_uneven_calls(void **state, double (*length)(int round, int rank))
{
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 2);

	for (int round = 0; round < 200; round++) {
		double start = lanes->now, end = start + fmax(length(round, 0), length(round, 1));

		for (int rank = 0; rank < 2; rank++) {
			fake_send(&lanes[rank], start + length(round, rank), 1 - rank, SMALL);
			fake_barrier(&lanes[rank], end);
			fake_recv(&lanes[rank], end, 1 - rank, SMALL);
		}
	}
	finish();
}

static double stalling_once(int round, int rank)
{
	return round == 7 && rank ? 101 : 1;
}

static void a_stall_of_one_rank_holds_up_all(void **state)
{
	write_uneven_calls(state, stalling_once);
	assert_int_equal(llround(REPLAY(0)), 300);
	assert_ms(REPLAY(.has_ideal_network = true), 0);
}

static double one_or_three(int round, int rank)
{
	return round >> rank & 1 ? 3 : 1;
}

/* The mean of 2 ms would give 400, but in three rounds of four one rank takes 3 ms. */
static void calls_that_vary_slow_ranks_that_are_in_step(void **state)
{
	write_uneven_calls(state, one_or_three);
	assert_in_range(llround(REPLAY(0)), 470, 530);
}

/* In each round one rank computes for 30 ms and the other for 10, and they exchange in 1 ms. */
static void write_rounds(void **state, int rounds, bool alternates)
{
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 2);

	for (int round = 0; round < rounds; round++)
		for (int rank = 0; rank < 2; rank++) {
			bool is_slow = rank == (alternates ? round % 2 : 0);

			fake_compute(&lanes[rank], 31 * round + (is_slow ? 30 : 10), solve);
			fake_sendrecv(&lanes[rank], 31 * round + 31, 1 - rank, 1 - rank, SMALL);
		}
	finish();
}

static void balance_evens_a_rank_that_is_always_slow(void **state)
{
	write_rounds(state, 4, false);
	assert_rows(profile, REPLAYS " ORDER BY 1",
		    "balance|84\nideal-network|120\nrecorded|124\nserial|124");
}

static void balance_evens_a_slow_rank_that_changes(void **state)
{
	write_rounds(state, 4, true);
	assert_rows(profile, GAIN("balance"), "40");
}

static void clocks_carry_over_slices(void **state)
{
	write_rounds(state, 40, true);
	for (int64_t calls = 3; calls < 20; calls += 8) {
		assert_ms(replay_in_slices((struct pts_scenario){ 0 }, calls), 1240);
		assert_ms(
			replay_in_slices((struct pts_scenario){ .has_ideal_network = true }, calls),
			1200);
		assert_ms(replay_in_slices((struct pts_scenario){ .balances = true }, calls), 840);
	}
}

/* Only the first third is traced. */
static void windows_are_scaled_to_the_run(void **state)
{
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 2);

	for (int rank = 0; rank < 2; rank++) {
		for (int start = 0; start < 400; start += 40) {
			fake_compute(&lanes[rank], start + (rank ? 10 : 30), solve);
			fake_sendrecv(&lanes[rank], start + 40, 1 - rank, 1 - rank, SMALL);
		}
		lanes[rank].now = 1200;
		fake_untraced(&lanes[rank], 1200, "MPI_Send");
	}
	finish();
	assert_ms(REPLAY(0), 1200);
	assert_true(outcome.is_scaled);
	assert_ms(REPLAY(.balances = true), 900);
}

static void memory_bound_functions_have_their_own_pace(void **state)
{
	struct pts_pace pace = { .on_cpu = 0.5, .on_memory = 2 };

	write_chain(state);

	const char *name = pts_namer_intern(pts_profile_namer(profile), "pack");

	assert_non_null(pts_table_obtain(&pace.memory_bound, &name, sizeof(name), 1, NULL));
	assert_ms(REPLAY(.stretch = pts_pace_stretch, .context = &pace), 15 + 5 + 2 * (18 + 17));
	pts_table_clear(&pace.memory_bound);
}

static void serial_work_is_not_imbalance(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_compute(a, 30, solve);
	fake_compute(a, 130, pack);
	fake_barrier(a, 131);
	fake_compute(b, 20, solve);
	fake_barrier(b, 131);
	finish();
	assert_rows(profile, GAIN("serial"), "50");
	assert_rows(profile, GAIN("balance"), "5");
	assert_ms(REPLAY(.balances = true, .spreads_serial = true), 76);
}

static void different_work_side_by_side_is_not_serial(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_compute(a, 100, pack);
	fake_barrier(a, 101);
	fake_compute(b, 60, solve);
	fake_barrier(b, 101);
	finish();
	assert_rows(profile, GAIN("serial"), "0");
	assert_rows(profile, GAIN("balance"), "20");
}

static void a_lost_cpu_is_not_evened_out(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_compute(a, 30, solve);
	fake_preempted(a, 70, "hog");
	fake_barrier(a, 71);
	fake_compute(b, 30, solve);
	fake_barrier(b, 71);
	finish();
	assert_rows(profile, REPLAYS " ORDER BY 1",
		    "balance|71\ncpu-contention|31\nideal-network|70\nrecorded|71\nserial|71");
}

/* With 20 ms of work each, the run would take 71. */
static void balance_leaves_work_that_would_take_longer_elsewhere(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;
	struct pts_question question = { .latency = NAN, .bandwidth = NAN, .balances = true };
	PTS_AUTO(prediction) struct pts_prediction prediction = { 0 };
	struct pts_err err;

	fake_compute(a, 10, solve);
	fake_preempted(a, 60, "hog");
	fake_barrier(a, 61);
	fake_compute(b, 30, solve);
	fake_barrier(b, 61);
	finish();
	assert_rows(profile, GAIN("balance"), "0");
	assert_int_equal(pts_predict(profile, &question, &prediction, &err), 0);
	assert_true(prediction.leaves_work);
	assert_ms(1000 * prediction.predicted.seconds, 61);
}

/* Only rank 0 sends after the barrier, so the ranks share no interval that could be evened. */
static void write_late_imbalance(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	for (struct fake_lane *lane = a; lane <= b; lane++) {
		fake_compute(lane, 10, solve);
		fake_barrier(lane, 11);
	}
	fake_compute(a, 111, solve);
	fake_send(a, 111, 1, SMALL);
	fake_compute(b, 31, solve);
	fake_recv(b, 111, 0, SMALL);
	finish();
}

static void balance_keeps_work_in_its_superstep(void **state)
{
	write_late_imbalance(state);
	for (int64_t calls = 0; calls < 4; calls++) {
		const struct pts_scenario scenario = { .balances = true, .is_detailed = true };

		assert_ms(replay_in_slices(scenario, calls), 71);
		assert_ms(first_superstep_ms, 11);
	}
}

static void our_own_cost_is_taken_out(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 1);

	fake_compute(a, 100, solve);
	fake_barrier(a, 100);
	FAKE_ROW(trace.recording, COST, cost, 1, .time = FAKE_MS(100), .interval_ns = FAKE_MS(100),
		 .sampler_ns = FAKE_MS(3), .agent_ns = FAKE_MS(1));
	finish();
	assert_ms(REPLAY(0), 96);
	assert_ms(REPLAY(.keeps_our_cost = true), 100);
}

static void polls_keep_their_work_and_lose_their_waiting(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_compute(a, 100, solve);
	fake_send(a, 100, 1, SMALL);
	fake_poll(b, 100, fake_irecv(b, 0, SMALL), pack);
	finish();
	assert_ms(faster("solve", 1.25), 80);
	assert_ms(faster("solve", 10), 50);
}

static void what_is_not_modelled_keeps_its_time(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2);
	const struct pts_event_row write = { .op = PTS_OP_WRITE, .bytes = 100 };

	fake_call(a, 20, "MPI_File_write", &write, 1);
	fake_recv(a, 50, 1, SMALL); /* Its send is not in the trace. */
	finish();
	assert_ms(REPLAY(.has_ideal_network = true), 50);
	assert_ms(on_nodes_of(1), 50);
}

/* At 10 ms, each rank of the first half sends to its like in the second. */
static void write_sends(void **state, int ranks, int64_t bytes, double posted)
{
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, ranks);

	for (int rank = 0; rank < ranks / 2; rank++) {
		struct fake_lane *receiver = &lanes[rank + ranks / 2];

		fake_compute(&lanes[rank], 10, solve);
		fake_send(&lanes[rank], fmax(posted, 10) + 1, receiver->rank, bytes);
		fake_compute(receiver, posted, solve);
		fake_recv(receiver, fmax(posted, 10) + 1, rank, bytes);
	}
	finish();
}

static void an_eager_message_takes_loggp(void **state)
{
	write_sends(state, 2, 4000, 0);
	assert_ms(on_nodes_of(1), 10 + 0.5 + 4 + 1 + 0.5);
	assert_ms(on_nodes_of(2), 10);
}

static void an_eager_message_does_not_wait_for_its_receive(void **state)
{
	write_sends(state, 2, 8000, 50);
	assert_ms(on_nodes_of(1), 50.5);
}

/* The request to send it, and then the message, each cross in o + L + o. */
static void a_larger_message_waits_for_its_receive(void **state)
{
	write_sends(state, 2, 9000, 50);
	assert_ms(on_nodes_of(1), 50 + 2 + 9 + 2);
}

static void the_ranks_of_a_node_share_its_link(void **state)
{
	write_sends(state, 4, 4000, 0);
	assert_ms(on_nodes_of(1), 16);
	assert_ms(on_nodes_of(2), 20);
}

static void a_burst_passes_at_once(void **state)
{
	struct pts_machine machine = slow_machine();

	write_sends(state, 4, 4000, 0);
	machine.between.burst = 5000;
	assert_ms(REPLAY(.machine = &machine, .ranks_per_node = 1), 12);
	assert_ms(REPLAY(.machine = &machine, .ranks_per_node = 2), 15);
}

static void a_curve_sets_the_time_of_a_message(void **state)
{
	struct pts_machine machine = slow_machine();

	write_sends(state, 2, 4000, 0);
	machine.between.one_way = (struct pts_curve){ 2, { { 0, 0.002 }, { 8000, 0.020 } } };
	machine.within.one_way = (struct pts_curve){ 2, { { 0, 0.001 }, { 8000, 0.005 } } };
	assert_ms(REPLAY(.machine = &machine, .ranks_per_node = 1), 21);
	assert_ms(REPLAY(.machine = &machine, .ranks_per_node = 2), 13);
}

static void computation_hides_a_message_that_is_under_way(void **state)
{
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 2);

	for (int rank = 0; rank < 2; rank++) {
		fake_irecv(&lanes[rank], 1 - rank, 8000);
		fake_isend(&lanes[rank], 1 - rank, 8000);
		fake_compute(&lanes[rank], 20, solve);
		fake_waitall(&lanes[rank], 21);
	}
	finish();
	assert_ms(on_nodes_of(1), 0.5 + 20 + 0.5);
}

/* The late rank first asks for its partner's message, so that the two cross side by side. */
static void a_shaped_link_carries_an_exchange_both_ways_at_once(void **state)
{
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 2);
	struct pts_machine machine = slow_machine();

	for (int rank = 0; rank < 2; rank++) {
		fake_irecv(&lanes[rank], 1 - rank, 101000);
		fake_isend(&lanes[rank], 1 - rank, 101000);
		fake_compute(&lanes[rank], rank ? 20 : 10, solve);
		fake_waitall(&lanes[rank], 21);
	}
	finish();
	machine.between = (struct pts_route){ 0, 0, 1e6, 1000, 8000 };
	assert_ms(REPLAY(.machine = &machine, .ranks_per_node = 1), 20 + 100);
}

/* Both send before they receive, which worked only since the messages were buffered. */
static void a_lower_eager_limit_cannot_deadlock_it(void **state)
{
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 2);

	for (int rank = 0; rank < 2; rank++) {
		fake_send(&lanes[rank], 1, 1 - rank, 9000);
		fake_compute(&lanes[rank], 5, solve);
		fake_recv(&lanes[rank], 6, 1 - rank, 9000);
	}
	finish();
	/* One goes on and posts at 4.5. The other's send ends at 16, and it posts 4 ms later. */
	assert_ms(on_nodes_of(1), 20 + 2 + 9 + 2);
	assert_int_equal(outcome.given_up, 1);
}

static void write_collective(void **state, const char *function, int root, int64_t bytes)
{
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 8);

	for (int rank = 0; rank < 8; rank++) {
		fake_compute(&lanes[rank], rank == 7 ? 10 : 5, solve);
		fake_collective(&lanes[rank], 11, function, root, bytes);
	}
	finish();
}

static void a_barrier_is_scaled_from_the_size_that_was_measured(void **state)
{
	struct pts_machine machine = slow_machine();

	write_collective(state, "MPI_Barrier", PTS_PEER_NONE, 0);
	assert_ms(on_nodes_of(1), 10 + 3 * 2);
	assert_ms(on_nodes_of(4), 10 + 2);
	machine.ranks = 2;
	machine.ranks_per_node = 1;
	machine.collectives[PTS_COLLECTIVE_BARRIER] = (struct pts_curve){ 1, { { 0, 0.005 } } };
	assert_ms(REPLAY(.machine = &machine, .ranks_per_node = 1), 10 + 3 * 5);
}

/* Each rank has 1,000 bytes for each. */
static void an_all_to_all_goes_through_the_links(void **state)
{
	write_collective(state, "MPI_Alltoall", PTS_PEER_NONE, 8000);
	assert_ms(on_nodes_of(1), 10 + 3 * 2 + 7);
	assert_ms(on_nodes_of(4), 10 + 2 + 16);
}

/* It was timed at 300 ms, of which the links explain 100. */
static void a_disturbed_timing_of_an_all_to_all_counts_little(void **state)
{
	struct pts_machine machine = slow_machine();

	write_collective(state, "MPI_Alltoall", PTS_PEER_NONE, 200000);
	machine.ranks = 2;
	machine.ranks_per_node = 1;
	machine.collectives[PTS_COLLECTIVE_ALLTOALL] =
		(struct pts_curve){ 2, { { 0, 0.002 }, { 200000, 0.3 } } };
	assert_ms(REPLAY(.machine = &machine, .ranks_per_node = 1), 10 + 2 * 3 * 2 + 175);
}

/* The last rank comes at 10, when the data have been waiting for it since 8. */
static void a_broadcast_needs_only_its_root(void **state)
{
	write_collective(state, "MPI_Bcast", 0, 1000);
	assert_ms(on_nodes_of(4), 10.5);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, fake_setup, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_chain_follows_the_network),
		TEST(a_function_is_faster_with_its_callees),
		TEST(the_own_machine_is_a_model_that_can_be_wrong),
		TEST(a_stall_of_one_rank_holds_up_all),
		TEST(calls_that_vary_slow_ranks_that_are_in_step),
		TEST(balance_evens_a_rank_that_is_always_slow),
		TEST(balance_evens_a_slow_rank_that_changes),
		TEST(clocks_carry_over_slices),
		TEST(windows_are_scaled_to_the_run),
		TEST(memory_bound_functions_have_their_own_pace),
		TEST(serial_work_is_not_imbalance),
		TEST(different_work_side_by_side_is_not_serial),
		TEST(a_lost_cpu_is_not_evened_out),
		TEST(balance_leaves_work_that_would_take_longer_elsewhere),
		TEST(balance_keeps_work_in_its_superstep),
		TEST(our_own_cost_is_taken_out),
		TEST(polls_keep_their_work_and_lose_their_waiting),
		TEST(what_is_not_modelled_keeps_its_time),
		TEST(an_eager_message_takes_loggp),
		TEST(an_eager_message_does_not_wait_for_its_receive),
		TEST(a_larger_message_waits_for_its_receive),
		TEST(the_ranks_of_a_node_share_its_link),
		TEST(a_burst_passes_at_once),
		TEST(a_curve_sets_the_time_of_a_message),
		TEST(computation_hides_a_message_that_is_under_way),
		TEST(a_shaped_link_carries_an_exchange_both_ways_at_once),
		TEST(a_lower_eager_limit_cannot_deadlock_it),
		TEST(a_barrier_is_scaled_from_the_size_that_was_measured),
		TEST(an_all_to_all_goes_through_the_links),
		TEST(a_disturbed_timing_of_an_all_to_all_counts_little),
		TEST(a_broadcast_needs_only_its_root),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
