/* Hand-worked traces for what becomes a step, and whom it is joined to. Times are in ms. */
#include "slice_checks.h"

#define SECOND_THREAD 7
#define CALL(lane, until, function, ...)                                                           \
	fake_call(lane, until, function, &(struct pts_event_row){ __VA_ARGS__ }, 1)

FAKE_FUNCTION(solve)

static struct fake_trace trace;

static void expect_steps(const char *steps)
{
	struct examined examined = { 0 };

	fake_trace_end(&trace);
	examine(trace.recording, &examined);
	assert_string_equal(examined.steps, steps);
}

static void requests_join_the_calls_that_start_and_end_them(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_compute(a, 10, solve);
	fake_wait(a, 21, fake_isend(a, 1, FAKE_BIG));
	fake_sendrecv(a, 31, 1, 1, 8);
	fake_compute(b, 20, solve);
	fake_wait(b, 22, fake_irecv(b, 0, FAKE_BIG));
	fake_compute(b, 30, solve);
	fake_sendrecv(b, 32, 0, 0, 8);
	expect_steps("Isend 10-10, Wait 10-21 <1@20, Sendrecv 21-31 <1@30, |31\n"
		     "Irecv 20-20, Wait 20-22, Sendrecv 30-32, |32\n");
}

static void a_probe_waits_for_the_message_that_is_received_later(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	for (int ms = 5; ms <= 25; ms += 10) {
		fake_compute(a, ms, solve);
		fake_send(a, ms + 1, 1, 8);
	}
	int first = fake_irecv(b, 0, 8);

	CALL(b, 16, "MPI_Probe", .peer = 0);
	fake_wait(b, 17, first);
	fake_recv(b, 18, 0, 8);
	CALL(b, 26, "MPI_Mprobe", .op = PTS_OP_POST, .request = 9);
	CALL(b, 27, "MPI_Mrecv", .op = PTS_OP_RECEIVE, .bytes = 8, .request = 9);
	expect_steps("Send 5-6, Send 15-16, Send 25-26, |26\n"
		     "Irecv 0-0, Probe 0-16 <0@15, Wait 16-17, Recv 17-18, Mprobe 18-26 <0@25, "
		     "Mrecv 26-27, |27\n");
}

static void polls_are_one_step_with_the_call_that_ends_them(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 3), *b = a + 1, *c = a + 2;

	fake_compute(a, 40, solve);
	fake_send(a, 40, 1, 8);
	fake_send(a, 40, 2, 8);
	fake_poll(b, 40, fake_irecv(b, 0, 8), NULL);
	fake_poll(c, 40, fake_irecv(c, 0, 8), solve);
	expect_steps("Send 40-40, Send 40-40, |40\n"
		     "Irecv 0-0, Test 0-40 <0@40, |40\n"
		     "Irecv 0-0, Test 0-40 w20 <0@40, |40\n");
}

/* 10 ms in 40 are MPI's. The second loop ends in a call that it was not for. */
static void work_that_polls_now_and_then_stays_computation(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;
	const int request = fake_irecv(b, 0, 8), test = b->site_count + 1;

	fake_compute(a, 40, solve);
	fake_send(a, 40, 1, 8);
	CALL(b, 0, "MPI_Test", .peer = PTS_PEER_NONE);
	for (int from = 0; from <= 40; from += 40) {
		FAKE_EVENT(trace.recording, 2, FAKE_TID(2), FAKE_MS(from), FAKE_MS(40), test,
			   PTS_OP_POLLS, .bytes = 100);
		for (int ms = 0; ms < 40; ms++)
			FAKE_ROW(trace.recording, SAMPLE, sample, 2, FAKE_MS(from + ms + 0.5),
				 FAKE_TID(2), FAKE_MS(1), .site = ms % 4 ? 0 : test);
		b->now += 40;
		if (from)
			CALL(b, 81, "MPI_Send", .peer = PTS_PEER_NONE);
		else
			fake_wait(b, 40, request);
	}
	expect_steps("Send 40-40, |40\n"
		     "Irecv 0-0, Test 0-0, Wait 30-40 <0@40, Test 70-80, Send 80-81, |81\n");
}

static void collectives_meet_by_communicator_and_number(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 3), *b = a + 1, *c = a + 2;
	const int pair = fake_comm(&trace, 0x6);

	fake_wait(a, 31, fake_icollective(a, "MPI_Ibcast", 2, 8));
	b->comm = c->comm = pair;
	fake_compute(b, 10, solve);
	fake_collective(b, 11, "MPI_Win_fence", PTS_PEER_NONE, 0);
	fake_collective(c, 11, "MPI_Win_fence", PTS_PEER_NONE, 0);
	fake_collective(b, 13, "MPI_Comm_free", PTS_PEER_NONE, 0);
	fake_compute(c, 12, solve);
	fake_collective(c, 30, "MPI_Comm_free", PTS_PEER_NONE, 0);
	b->comm = c->comm = FAKE_WORLD;
	fake_wait(b, 31, fake_icollective(b, "MPI_Ibcast", 2, 8));
	fake_wait(c, 31, fake_icollective(c, "MPI_Ibcast", 2, 8));
	expect_steps("Ibcast 0-0, Wait 0-31 <2@30, |31\n"
		     "Win_fence 10-11, Comm_free 11-13, Ibcast 13-13, Wait 13-31 <2@30, |31\n"
		     "Win_fence 0-11 <1@10, Comm_free 12-30, Ibcast 30-30, Wait 30-31, |31\n");
}

/* Whom a member needs is not known, so all but the last may have waited. */
static void collective_writes_meet_and_plain_ones_do_not(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	CALL(a, 1, "MPI_File_write", .op = PTS_OP_WRITE);
	CALL(a, 12, "MPI_File_write_at_all", .op = PTS_OP_WRITE);
	fake_compute(b, 10, solve);
	CALL(b, 12, "MPI_File_write_at_all", .op = PTS_OP_WRITE);
	expect_steps("File_write 0-1, File_write_at_all 1-12 ?, |12\n"
		     "File_write_at_all 10-12, |12\n");
}

static void another_thread_is_a_lane_after_the_main_ones(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	CALL(a, 1, "MPI_Send", .peer = PTS_PEER_NONE);
	FAKE_EVENT(trace.recording, 1, SECOND_THREAD, FAKE_MS(10), FAKE_MS(1), 1, PTS_OP_SEND,
		   .comm = FAKE_WORLD, .peer = 1, .bytes = 8);
	fake_compute(a, 20, solve);
	fake_recv(b, 12, 0, 8);
	expect_steps("Send 0-1, |20\nRecv 0-12 <2@10, |12\nSend 10-11, \n");
}

static void a_call_around_a_callback_keeps_the_time_after_it(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 1);

	a->now = 4;
	fake_barrier(a, 6);
	a->now = 2;
	fake_collective(a, 9, "MPI_Comm_free", PTS_PEER_NONE, 0);
	expect_steps("Barrier 4-6, Comm_free 6-9, |9\n");
}

static void what_never_met_its_partner_is_unresolved(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	CALL(a, 1, "MPI_Irecv", .op = PTS_OP_POST, .peer = 1, .tag = 3, .request = 5);
	CALL(a, 2, "MPI_Wait", .op = PTS_OP_CANCELLED, .peer = 1, .tag = 3, .request = 5);
	CALL(a, 3, "MPI_Recv", .op = PTS_OP_RECEIVE, .peer = PTS_PEER_OTHER_WORLD);
	fake_barrier(a, 4);
	CALL(b, 9, "MPI_Recv", .flags = PTS_EVENT_UNFINISHED);
	expect_steps("Irecv 0-1, Wait 1-2, Recv 2-3 ?, Barrier 3-4 ?, |4\nRecv 0-9 ?, |9\n");
}

static void a_window_cuts_calls_and_keeps_their_partners(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;
	struct examined examined = { .window = { FAKE_MS(5), FAKE_MS(25) } };

	for (int ms = 10; ms <= 30; ms += 20) {
		fake_compute(a, ms, solve);
		fake_send(a, ms + 1, 1, 8);
		fake_recv(b, ms + 1, 0, 8);
	}
	fake_trace_end(&trace);
	examine(*state, &examined);
	assert_string_equal(examined.spans, "5-25x1");
	assert_string_equal(examined.steps, "Send 10-11, |25\n"
					    "Recv 5-11 <0@10, Recv 11-25 <0@30, |25\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(requests_join_the_calls_that_start_and_end_them),
		FAKE_TEST(a_probe_waits_for_the_message_that_is_received_later),
		FAKE_TEST(polls_are_one_step_with_the_call_that_ends_them),
		FAKE_TEST(work_that_polls_now_and_then_stays_computation),
		FAKE_TEST(collectives_meet_by_communicator_and_number),
		FAKE_TEST(collective_writes_meet_and_plain_ones_do_not),
		FAKE_TEST(another_thread_is_a_lane_after_the_main_ones),
		FAKE_TEST(a_call_around_a_callback_keeps_the_time_after_it),
		FAKE_TEST(what_never_met_its_partner_is_unresolved),
		FAKE_TEST(a_window_cuts_calls_and_keeps_their_partners),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
