/* Hand-worked traces: who is to blame for the waiting, and the findings that follow. */
#include "fake_trace.h"
#include "profile_checks.h"

#define CAUSES                                                                                     \
	"SELECT rank, function, cause, culprit, seconds, indirect_s FROM root_causes"              \
	" WHERE seconds > 1e-6 ORDER BY seconds DESC, 1, 2"
#define FINDINGS                                                                                   \
	"SELECT kind, rank, culprit, seconds FROM findings WHERE kind IN ('imbalance', 'serial')"
#define ROW(lane, KIND, kind, ...)                                                                 \
	FAKE_ROW((lane)->trace->recording, KIND, kind, (uint32_t)(lane)->rank + 1, __VA_ARGS__)
#define TID(lane) FAKE_TID((int64_t)(lane)->rank + 1)
#define NS(ms) ((int64_t)(ms)*PTS_NS_PER_MS)

FAKE_FUNCTION(solve)
FAKE_FUNCTION(refine)
FAKE_FUNCTION(report)

static void assert_causes(struct fake_trace *trace, const char *sql, const char *expected)
{
	fake_trace_end(trace);

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(trace->recording, NULL);

	assert_rows(profile, sql, expected);
}

static void all_meet(struct fake_trace *trace, double until)
{
	for (int rank = 0; rank < trace->ranks; rank++)
		fake_barrier(&trace->lanes[rank], until);
}

static void a_chain_blames_its_first_rank(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 3), *b = a + 1, *c = a + 2;

	fake_compute(a, 30, solve);
	fake_send(a, 30, 1, 8);
	fake_recv(b, 30, 0, 8);
	fake_send(b, 30, 2, 8);
	fake_recv(c, 30, 1, 8);
	assert_causes(&trace, CAUSES, "0|solve|compute||60|30");
}

/* C waits 45: 30 while B waits, 5 while B's message moves, and 10 while B works. */
static void a_link_of_a_chain_answers_for_what_it_adds(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 3), *b = a + 1, *c = a + 2;

	fake_compute(a, 30, solve);
	fake_send(a, 31, 1, 8);
	fake_recv(b, 35, 0, 8);
	fake_compute(b, 45, refine);
	fake_send(b, 46, 2, 8);
	fake_recv(c, 47, 1, 8);
	assert_causes(&trace, CAUSES,
		      "0|solve|compute||60|30\n1|refine|compute||10|0\n1|MPI_Recv|transfer||5|0");
}

static void what_both_did_is_not_blamed(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_compute(a, 500, solve);
	fake_compute(a, 800, refine);
	fake_compute(a, 900, report);
	fake_compute(b, 500, solve);
	all_meet(&trace, 900);
	assert_causes(&trace, CAUSES, "0|refine|compute||300|0\n0|report|compute||100|0");
}

/* Over the whole run the two do the same. */
static void ranks_are_compared_since_they_last_met(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_compute(b, 40, solve);
	all_meet(&trace, 40);
	fake_compute(a, 80, solve);
	all_meet(&trace, 80);
	assert_causes(&trace,
		      "SELECT rank, function, seconds, worst_from_s, worst_to_s, waiter,"
		      " waiter_function FROM root_causes",
		      "0|solve|40|40|80|1|MPI_Barrier\n1|solve|40|0|40|0|MPI_Barrier");
}

/* A and B meet in a barrier of three ranks out of four, where neither waits for the other. */
static void ranks_also_meet_while_they_wait_for_a_third(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 4), *b = a + 1, *c = a + 2;

	a->comm = b->comm = c->comm = fake_comm(&trace, 7);
	fake_compute(a, 30, solve);
	fake_compute(b, 30, refine);
	fake_compute(c, 40, report);
	for (struct fake_lane *lane = a; lane <= c; lane++)
		fake_barrier(lane, 40);
	fake_compute(a, 60, refine);
	fake_send(a, 60, 1, 8);
	fake_recv(b, 60, 0, 8);
	assert_causes(&trace, "SELECT function, seconds FROM root_causes WHERE rank = 0",
		      "refine|20");
}

/* The delay lies two calls before the send, and the waiter is not waiting yet. */
static void a_delay_is_found_behind_later_calls(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 3), *b = a + 1, *c = a + 2;

	fake_compute(a, 20, refine);
	fake_send(a, 20, 2, 8);
	fake_compute(a, 70, solve);
	fake_send(a, 70, 1, 8);
	fake_compute(b, 50, solve);
	fake_recv(b, 70, 0, 8);
	fake_compute(c, 25, solve);
	fake_recv(c, 25, 0, 8);
	assert_causes(&trace, CAUSES, "0|refine|compute||20|0");
}

/* Each step's samples see solve or report on one rank, and the other one on the other. */
static void differences_that_cancel_out_are_not_blamed(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	for (int step = 0; step < 10; step++) {
		fake_compute(a, a->now + 20, step % 2 ? solve : report);
		fake_compute(a, a->now + 5, refine);
		fake_compute(b, b->now + 20, step % 2 ? report : solve);
		all_meet(&trace, a->now);
	}
	assert_causes(&trace, CAUSES, "0|refine|compute||50|0");
}

/* Rank 1 has the same short steps, but rank 0 now and then a longer one between the same calls. */
static void an_occasional_delay_keeps_its_function(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	for (int step = 1; step <= 100; step++) {
		fake_compute(a, a->now + 1, solve);
		fake_compute(a, a->now + (step % 25 ? 0 : 9), refine);
		fake_compute(b, b->now + 1, solve);
		all_meet(&trace, a->now);
	}
	assert_causes(&trace, CAUSES, "0|refine|compute||36|0");
}

static void work_between_polls_is_computation(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_compute(a, 40, solve);
	fake_send(a, 40, 1, 8);
	fake_poll(b, 40, fake_irecv(b, 0, 8), solve);
	assert_causes(&trace, CAUSES, "0|solve|compute||20|0");
}

static void a_rank_that_lost_its_cpu_is_not_imbalanced(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_compute(a, 100, solve);
	fake_preempted(a, 900, "hog");
	fake_compute(a, 1000, solve);
	fake_compute(b, 200, solve);
	all_meet(&trace, 1000);
	fake_trace_end(&trace);

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, CAUSES, "0|[unknown]|preempted|hog|800|0");
	assert_rows(profile, FINDINGS, "");
}

/* Rank 1 is not in time for the barrier since it has no CPU when its message is there. */
static void a_stall_inside_a_call_is_passed_on(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_send(a, 0, 1, 8);
	fake_recv(b, 20, 0, 8);
	ROW(b, DELAY, delay, NS(19), TID(b), NS(15), .preempted = 1, .runner = PTS_RUNNER_PROCESS,
	    .name = pts_text("hog"));
	all_meet(&trace, 20);
	assert_causes(&trace, CAUSES, "1|[unknown]|preempted|hog|15|0\n1|MPI_Recv|transfer||5|0");
}

static void a_lost_segment_holds_its_receiver_up(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_send(a, 0, 1, 8);
	ROW(a, TALLY, tally, NS(210), NS(210), PTS_TALLY_RETRANSMIT, 1, 1, 1, NS(200),
	    pts_text("eth0"));
	fake_recv(b, 210, 0, 8);
	all_meet(&trace, 210);
	assert_causes(&trace, CAUSES,
		      "1|MPI_Recv|retransmits|eth0|200|0\n1|MPI_Recv|transfer||10|0");
}

static void the_kernel_tells_disk_from_sleep(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2);

	ROW(a, CHARGE, charge, NS(300), TID(a), .blocked_ns = NS(300), .awaits_io = 1);
	ROW(a, CHARGE, charge, NS(400), TID(a), .blocked_ns = NS(100));
	a->now = 400;
	all_meet(&trace, 400);
	assert_causes(&trace, "SELECT rank, cause, seconds FROM root_causes ORDER BY 3 DESC",
		      "0|disk|300\n0|asleep|100");
}

/* There are more waits than are followed singly. */
static void many_waits_keep_their_total_and_their_shares(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	for (int step = 0; step < 12000; step++) {
		struct fake_lane *late = step % 4 ? a : b;

		fake_compute(late, late->now + 0.125, solve);
		all_meet(&trace, late->now);
	}
	assert_causes(&trace,
		      "SELECT total(seconds), round(max(seconds) / total(seconds) * 20) / 20000"
		      " FROM root_causes",
		      "1500|0.75");
}

/* The window has no sample at all. */
static void write_short_window(struct fake_trace *trace, void **state)
{
	struct fake_lane *a = fake_trace_begin(trace, *state, 2), *b = a + 1;

	for (int step = 0; step < 50; step++) {
		a->now += 2;
		b->now += 1;
		all_meet(trace, a->now);
	}
	fake_untraced(a, 100, "MPI_Barrier");
	fake_untraced(b, 550, "MPI_Barrier");
	fake_compute(a, 550, refine);
	fake_compute(a, 1000, solve);
	fake_compute(b, 1000, solve);
	fake_untraced(a, 1000, "MPI_Barrier");
	fake_untraced(b, 1000, "MPI_Barrier");
}

static void the_whole_profile_names_what_a_window_does_not(void **state)
{
	struct fake_trace trace;

	write_short_window(&trace, state);
	assert_causes(&trace, CAUSES, "0|refine|compute||500|0");
}

static void the_replay_of_a_short_window_gives_no_gain(void **state)
{
	struct fake_trace trace;

	write_short_window(&trace, state);
	assert_causes(&trace, FINDINGS " AND method LIKE 'mean of the waiting%'",
		      "serial|0|refine|250");
}

static void uneven_steps(struct fake_trace *trace, double first_ms, fake_function *extra)
{
	for (int step = 0; step < 10; step++) {
		for (int rank = 0; rank < trace->ranks; rank++)
			fake_compute(&trace->lanes[rank], trace->lanes[rank].now + 20, solve);
		fake_compute(trace->lanes, trace->lanes->now + first_ms, extra);
		all_meet(trace, trace->lanes->now);
	}
}

/* 800 ms more on one of four ranks would be 200 on each. */
static void more_of_the_same_work_is_imbalance(void **state)
{
	struct fake_trace trace;

	fake_trace_begin(&trace, *state, 4);
	uneven_steps(&trace, 80, solve);
	assert_causes(&trace, FINDINGS, "imbalance|0|solve|600");
}

static void work_that_no_other_rank_does_is_serial(void **state)
{
	struct fake_trace trace;

	fake_trace_begin(&trace, *state, 4);
	uneven_steps(&trace, 80, report);
	assert_causes(&trace, FINDINGS, "serial|0|report|600");
}

/* In the function that was computed first, whose frame is the second. */
static void doze(struct fake_lane *lane, int ms)
{
	lane->now += ms;
	ROW(lane, CHARGE, charge, NS(lane->now), TID(lane), .stack = 2, .blocked_ns = NS(ms));
}

static void sleep_in_steps(struct fake_trace *trace, int first_ms, int second_ms)
{
	for (int rank = 0; rank < trace->ranks; rank++)
		fake_compute(&trace->lanes[rank], 0, report);
	for (int step = 0; step < 10; step++) {
		doze(&trace->lanes[0], first_ms);
		doze(&trace->lanes[1], second_ms);
		all_meet(trace, trace->lanes->now);
	}
}

static void a_longer_sleep_is_imbalance(void **state)
{
	struct fake_trace trace;

	fake_trace_begin(&trace, *state, 2);
	sleep_in_steps(&trace, 60, 30);
	assert_causes(&trace, FINDINGS " AND evidence LIKE '%300 ms more than rank 1 asleep in%'",
		      "imbalance|0|report|150");
}

static void a_sleep_of_one_rank_is_serial(void **state)
{
	struct fake_trace trace;

	fake_trace_begin(&trace, *state, 2);
	sleep_in_steps(&trace, 60, 0);
	assert_causes(&trace, FINDINGS, "serial|0|report|300");
}

static void a_core_that_is_slow_for_a_moment_draws_no_finding(void **state)
{
	struct fake_trace trace;

	fake_trace_begin(&trace, *state, 2);
	uneven_steps(&trace, 20, solve);
	assert_causes(&trace, "SELECT outcome, detail FROM checks WHERE kind = 'imbalance'",
		      "ruled out|25%, may be noise");
}

static void without_a_trace_the_profiles_give_an_estimate(void **state)
{
	struct fake_trace trace;
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_compute(a, 700, solve);
	fake_compute(a, 900, report);
	fake_untraced(a, 901, "MPI_Barrier");
	fake_compute(b, 100, solve);
	fake_untraced(b, 901, "MPI_Barrier");
	assert_causes(&trace, FINDINGS " AND method LIKE 'estimate from the profiles%'",
		      "imbalance|0|solve|300\nserial|0|report|100");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(a_chain_blames_its_first_rank),
		FAKE_TEST(a_link_of_a_chain_answers_for_what_it_adds),
		FAKE_TEST(what_both_did_is_not_blamed),
		FAKE_TEST(ranks_are_compared_since_they_last_met),
		FAKE_TEST(ranks_also_meet_while_they_wait_for_a_third),
		FAKE_TEST(a_delay_is_found_behind_later_calls),
		FAKE_TEST(differences_that_cancel_out_are_not_blamed),
		FAKE_TEST(an_occasional_delay_keeps_its_function),
		FAKE_TEST(work_between_polls_is_computation),
		FAKE_TEST(a_rank_that_lost_its_cpu_is_not_imbalanced),
		FAKE_TEST(a_stall_inside_a_call_is_passed_on),
		FAKE_TEST(a_lost_segment_holds_its_receiver_up),
		FAKE_TEST(the_kernel_tells_disk_from_sleep),
		FAKE_TEST(many_waits_keep_their_total_and_their_shares),
		FAKE_TEST(the_whole_profile_names_what_a_window_does_not),
		FAKE_TEST(the_replay_of_a_short_window_gives_no_gain),
		FAKE_TEST(more_of_the_same_work_is_imbalance),
		FAKE_TEST(work_that_no_other_rank_does_is_serial),
		FAKE_TEST(a_longer_sleep_is_imbalance),
		FAKE_TEST(a_sleep_of_one_rank_is_serial),
		FAKE_TEST(a_core_that_is_slow_for_a_moment_draws_no_finding),
		FAKE_TEST(without_a_trace_the_profiles_give_an_estimate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
