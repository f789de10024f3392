/* Hand-worked traces for each kind of wait. Times are in ms. */
#include "analysis/waits_tally.h"
#include "fake_trace.h"
#include "merge/database.h"
#include "profile_checks.h"

#define WAITS "SELECT rank, kind, seconds FROM waits ORDER BY 1, 2"
#define SITES "SELECT rank, function, kind, seconds FROM wait_sites ORDER BY 1, 2, 3"
#define SPLIT "SELECT waiting_s, transfer_s, unknown_s FROM rank_waits ORDER BY rank"

FAKE_FUNCTION(solve)

static struct fake_trace trace;
static struct fake_lane *a, *b, *c;

static void begin(void **state, int ranks)
{
	a = fake_trace_begin(&trace, *state, ranks);
	b = a + 1;
	c = a + 2;
}

static void expect_in(const struct pts_window *window, const char *sql, const char *rows)
{
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(trace.recording, window);

	assert_rows(profile, sql, rows);
}

static void expect(const char *sql, const char *rows)
{
	expect_in(NULL, sql, rows);
}

static void end_with(const char *sql, const char *rows)
{
	fake_trace_end(&trace);
	expect(sql, rows);
}

static void send_late(void **state)
{
	begin(state, 2);
	fake_compute(a, 30, solve);
	fake_send(a, 31, 1, 8);
	fake_compute(b, 10, solve);
	fake_recv(b, 32, 0, 8);
}

static void a_receive_waits_until_the_send_is_entered(void **state)
{
	send_late(state);
	end_with(WAITS, "1|late-sender|20");
	expect(SITES, "1|MPI_Recv|late-sender|20");
	expect(SPLIT, "0|1|0\n20|2|0");
}

static void a_window_cuts_the_wait(void **state)
{
	send_late(state);
	fake_trace_end(&trace);
	expect_in(&(struct pts_window){ 0.015, 0.022 }, WAITS, "1|late-sender|7");
}

static void only_a_send_that_needs_its_receiver_waits_for_it(void **state)
{
	begin(state, 2);
	fake_send(a, 12, 1, FAKE_BIG);
	fake_ssend(a, 20, 1, 8);
	fake_send(a, 30, 1, 8);	   /* It merely overlaps the post. */
	fake_send(a, 31, 1, 4000); /* It is gone before the post. */
	fake_compute(b, 10, solve);
	fake_recv(b, 12, 0, FAKE_BIG);
	fake_compute(b, 19, solve);
	fake_recv(b, 20, 0, 8);
	fake_compute(b, 25, solve);
	fake_recv(b, 31, 0, 8);
	fake_compute(b, 40, solve);
	fake_recv(b, 41, 0, 4000);
	end_with(SITES, "0|MPI_Send|late-receiver|10\n0|MPI_Ssend|late-receiver|7");
}

static void a_request_waits_in_the_call_that_completes_it(void **state)
{
	begin(state, 2);
	int in = fake_irecv(a, 1, 8), out = fake_isend(a, 1, FAKE_BIG);

	fake_compute(a, 5, solve);
	fake_wait(a, 21, in);
	fake_wait(a, 33, out);
	fake_compute(b, 20, solve);
	fake_send(b, 21, 0, 8);
	fake_compute(b, 30, solve);
	fake_wait(b, 33, fake_irecv(b, 0, FAKE_BIG));
	end_with(SITES, "0|MPI_Wait|late-receiver|9\n0|MPI_Wait|late-sender|15");
}

static void a_waitall_waits_for_its_last_message(void **state)
{
	begin(state, 3);
	fake_irecv(a, 1, 8);
	fake_irecv(a, 2, 8);
	fake_waitall(a, 41);
	fake_compute(b, 40, solve);
	fake_send(b, 41, 0, 8);
	fake_compute(c, 10, solve);
	fake_send(c, 11, 0, 8);
	end_with(WAITS, "0|late-sender|40");
}

static void an_exchange_waits_once(void **state)
{
	begin(state, 2);
	fake_sendrecv(a, 22, 1, 1, FAKE_BIG);
	fake_sendrecv(a, 45, 1, 1, FAKE_BIG);
	fake_compute(b, 20, solve);
	fake_sendrecv(b, 22, 0, 0, FAKE_BIG);
	fake_compute(b, 42, solve);
	fake_isend(b, 0, FAKE_BIG);
	fake_compute(b, 43, solve);
	fake_irecv(b, 0, FAKE_BIG);
	fake_waitall(b, 45);
	end_with(WAITS, "0|late-sender|41");
}

static void a_polling_loop_waits_but_its_work_does_not(void **state)
{
	begin(state, 3);
	fake_compute(a, 30, solve);
	fake_send(a, 30, 1, 8);
	fake_send(a, 30, 2, 8);
	fake_poll(b, 40, fake_irecv(b, 0, 8), NULL);
	fake_poll(c, 40, fake_irecv(c, 0, 8), solve);
	end_with(SITES, "1|MPI_Test|late-sender|30\n2|MPI_Test|late-sender|15");
}

static void all_wait_for_the_last_to_come(void **state)
{
	begin(state, 3);
	for (int rank = 0; rank < 3; rank++) {
		fake_compute(a + rank, 10 * rank, solve);
		fake_barrier(a + rank, 21);
		fake_compute(a + rank, 30 - 3 * rank, solve);
		fake_allreduce(a + rank, 32, 8);
	}
	end_with(WAITS, "0|barrier|20\n1|all-to-all|3\n1|barrier|10\n2|all-to-all|6");
}

static void a_broadcast_waits_for_its_root_alone(void **state)
{
	begin(state, 3);
	for (int rank = 0; rank < 3; rank++) {
		fake_compute(a + rank, 10 * rank, solve);
		fake_collective(a + rank, 25, "MPI_Bcast", 1, 8);
	}
	end_with(WAITS, "0|late-broadcast|10");
}

static void the_root_of_a_reduce_waits_for_the_first_to_come(void **state)
{
	begin(state, 3);
	for (int rank = 0; rank < 3; rank++) {
		fake_compute(a + rank, 2 + 10 * rank, solve);
		fake_collective(a + rank, 25, "MPI_Reduce", 0, 8);
	}
	end_with(WAITS, "0|early-reduce|10");
}

static void a_sub_communicator_waits_for_its_own_members(void **state)
{
	begin(state, 3);
	a->comm = c->comm = fake_comm(&trace, 5);
	fake_wait(a, 11, fake_icollective(a, "MPI_Ibarrier", PTS_PEER_NONE, 0));
	fake_compute(b, 50, solve);
	fake_compute(c, 10, solve);
	fake_wait(c, 11, fake_icollective(c, "MPI_Ibarrier", PTS_PEER_NONE, 0));
	end_with(SITES, "0|MPI_Wait|barrier|10");
}

static void a_call_without_its_partner_is_unknown(void **state)
{
	begin(state, 2);
	fake_recv(a, 20, 1, 8);
	fake_compute(b, 20, solve);
	end_with(SITES, "0|MPI_Recv|unknown|20");
	expect("SELECT waiting_s, transfer_s, unknown_s FROM rank_waits WHERE rank = 0", "0|0|20");
}

static void untraced_time_is_divided_like_that_of_its_site(void **state)
{
	send_late(state);
	fake_compute(a, 32, solve);
	fake_untraced(a, 100, "MPI_Barrier");
	fake_untraced(b, 76, "MPI_Recv");
	fake_compute(b, 100, solve);
	/* Rank 0's trace ends at 31, by when the receive has waited for 20 of 21 ms. */
	end_with("SELECT rank, function, kind, round(seconds * 250) / 250 FROM wait_sites ORDER BY "
		 "1",
		 "0|MPI_Barrier|unknown|68\n1|MPI_Recv|late-sender|64");
	expect("SELECT waiting_s + transfer_s, unknown_s FROM rank_waits ORDER BY rank",
	       "1|68\n66|0");
}

static void a_call_whose_partner_fell_in_a_gap_is_like_the_others(void **state)
{
	send_late(state);
	fake_untraced(a, 76, "MPI_Send");
	fake_recv(b, 76, 0, 8);
	end_with(WAITS, "1|late-sender|62.8571429"); /* 66 * 20 / 21 */
}

static void a_scan_is_unknown_unless_it_came_last(void **state)
{
	begin(state, 2);
	fake_collective(b, 12, "MPI_Scan", PTS_PEER_NONE, 8);
	fake_compute(a, 10, solve);
	fake_collective(a, 11, "MPI_Scan", PTS_PEER_NONE, 8);
	end_with(SPLIT, "0|1|0\n0|0|12");
}

static void transfer_without_a_cpu_is_told_apart(void **state)
{
	send_late(state);
	/* After the send, rank 1 is off the CPU for 1.5 ms of the receive's last 2. */
	FAKE_ROW(trace.recording, OFF_CPU, off_cpu, 2, FAKE_MS(31.75), FAKE_TID(2), FAKE_MS(1.5),
		 .site = 1, .timed = 1, .preempted = 1);
	FAKE_ROW(trace.recording, DELAY, delay, 2, FAKE_MS(31.75), FAKE_TID(2), FAKE_MS(1.5),
		 .preempted = 1, .runner = PTS_RUNNER_PROCESS, .name = pts_text("backup"));
	end_with("SELECT transfer_s, preempted_s FROM rank_waits ORDER BY rank", "1|0\n2|1.5");
	expect("SELECT cause, seconds FROM critical_parts WHERE rank = 1 ORDER BY 1",
	       "preempted|1.5\ntransfer|0.5");
}

static void a_sample_beside_the_examined_calls_adds_no_waiting(void **state)
{
	const struct pts_wait_tally own = { .seen = { 10, 50 }, .typical = { 10, 50 }, .calls = 4 };
	double shares[PTS_SHARES];

	(void)state;
	pts_wait_tally_divide(&own, NULL, (struct pts_site_whole){ "MPI_Recv", 66, 4 }, shares);
	assert_true(shares[PTS_WAIT_NONE] == 16 && shares[PTS_WAIT_LATE_SENDER] == 50);
	pts_wait_tally_divide(&own, NULL, (struct pts_site_whole){ "MPI_Recv", 66, 5 }, shares);
	assert_true(shares[PTS_WAIT_NONE] == 11 && shares[PTS_WAIT_LATE_SENDER] == 55);
}

static void a_stall_in_a_window_counts_no_more_than_the_run_had(void **state)
{
	struct pts_wait_tally tally = { .typical = { 110, 500 },
					.preempted = 20,
					.typical_preempted = 100 };

	(void)state;
	pts_wait_tallies_hold_stalls(&tally, 1, 200);
	assert_true(tally.typical[PTS_WAIT_NONE] == 110);
	pts_wait_tallies_hold_stalls(&tally, 1, 40);
	assert_true(tally.typical[PTS_WAIT_NONE] == 50);
	pts_wait_tallies_hold_stalls(&tally, 1, 0);
	assert_true(tally.typical[PTS_WAIT_NONE] == 30);
}

static void efficiencies_follow_from_the_ideal_replay(void **state)
{
	static const char *const none[] = { NULL };
	PTS_AUTO(connection)
	sqlite3 *db = analyse_tables(
		"INSERT INTO ranks (rank, wall_s, mpi_s) VALUES (0, 10, 4), (1, 10, 7);"
		"INSERT INTO mpi_calls (rank, function) VALUES (0, 'MPI_Recv');",
		none);

	(void)state;
	assert_string_equal(rows_in(db, "SELECT * FROM efficiencies"), "450|750|600|-|-");
	rows_in(db, "REPLACE INTO replays (scenario, seconds)"
		    " VALUES ('recorded', 5), ('ideal-network', 4)");
	assert_string_equal(rows_in(db, "SELECT * FROM efficiencies"), "450|750|600|750|800");
	rows_in(db, "INSERT INTO rank_waits (rank, unknown_s) VALUES (0, 0), (1, 3)");
	assert_string_equal(rows_in(db, "SELECT * FROM efficiencies"), "450|750|600|-|-");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(a_receive_waits_until_the_send_is_entered),
		FAKE_TEST(a_window_cuts_the_wait),
		FAKE_TEST(only_a_send_that_needs_its_receiver_waits_for_it),
		FAKE_TEST(a_request_waits_in_the_call_that_completes_it),
		FAKE_TEST(a_waitall_waits_for_its_last_message),
		FAKE_TEST(an_exchange_waits_once),
		FAKE_TEST(a_polling_loop_waits_but_its_work_does_not),
		FAKE_TEST(all_wait_for_the_last_to_come),
		FAKE_TEST(a_broadcast_waits_for_its_root_alone),
		FAKE_TEST(the_root_of_a_reduce_waits_for_the_first_to_come),
		FAKE_TEST(a_sub_communicator_waits_for_its_own_members),
		FAKE_TEST(a_call_without_its_partner_is_unknown),
		FAKE_TEST(untraced_time_is_divided_like_that_of_its_site),
		FAKE_TEST(a_call_whose_partner_fell_in_a_gap_is_like_the_others),
		FAKE_TEST(a_scan_is_unknown_unless_it_came_last),
		FAKE_TEST(transfer_without_a_cpu_is_told_apart),
		cmocka_unit_test(a_sample_beside_the_examined_calls_adds_no_waiting),
		cmocka_unit_test(a_stall_in_a_window_counts_no_more_than_the_run_had),
		cmocka_unit_test(efficiencies_follow_from_the_ideal_replay),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
