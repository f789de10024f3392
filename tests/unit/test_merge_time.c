/* How a rank's time and its calls are reduced, over the whole run and in a window. */
#include <math.h>

#include "merge/coverage.h"
#include "profile_checks.h"

#define MAIN FAKE_TID(1)
#define HELPER 7
#define TIMES "SELECT wall_s, compute_s, mpi_s, off_cpu_s FROM ranks"
#define CALLS "SELECT function, calls, bytes, time_s FROM mpi_calls ORDER BY 1"

enum site {
	INIT = 1,
	SEND,
	TEST,
	BARRIER,
	FINALIZE
};

/* Rank 0 of 2, from 100 to 1100 ms. */
static void begin(struct fake_recording *recording, const char *sampler)
{
	static const char *const functions[] = { "MPI_Init", "MPI_Send", "MPI_Test", "MPI_Barrier",
						 "MPI_Finalize" };

	fake_job(recording, "auto");
	fake_node(recording, "alpha", sampler, false);
	fake_rank(recording, 1, 1, 0, 2, FAKE_MS(100), FAKE_MS(1100));
	for (size_t i = 0; i < PTS_COUNT(functions); i++)
		fake_site(recording, 1, INIT + i, functions[i]);
}

static void call(struct fake_recording *recording, int site, int from_ms, int to_ms)
{
	FAKE_EVENT(recording, 1, MAIN, .time = FAKE_MS(from_ms),
		   .duration_ns = FAKE_MS(to_ms - from_ms), .site = site);
	FAKE_ROW(recording, COUNT, count, 1, .time = FAKE_MS(1200), .site = site, .calls = 1);
}

static void send_bytes(struct fake_recording *recording, int at_ms, int bytes, int bucket)
{
	FAKE_EVENT(recording, 1, MAIN, .time = FAKE_MS(at_ms), .duration_ns = FAKE_MS(10),
		   .site = SEND, .op = PTS_OP_SEND, .peer = 1, .bytes = bytes);
	FAKE_ROW(recording, COUNT, count, 1, FAKE_MS(1200), SEND, .calls = 1, .bytes = bytes);
	FAKE_ROW(recording, SIZE, size, 1, FAKE_MS(1200), SEND, bucket, .calls = 1);
	FAKE_ROW(recording, PAIR, pair, 1, FAKE_MS(1200), .peer = 1, .messages = 1, .bytes = bytes);
}

static void sample(struct fake_recording *recording, int tid, int at_ms, int site, bool timed)
{
	FAKE_ROW(recording, SAMPLE, sample, 1, FAKE_MS(at_ms), tid, FAKE_MS(10), .site = site,
		 .timed = timed);
}

static void off_cpu(struct fake_recording *recording, int tid, int from_ms, int to_ms, int site,
		    bool timed)
{
	FAKE_ROW(recording, OFF_CPU, off_cpu, 1, FAKE_MS(to_ms), tid, FAKE_MS(to_ms - from_ms),
		 site, timed);
}

static void record_mixed_run(struct fake_recording *recording)
{
	begin(recording, "ebpf");
	FAKE_ROW(recording, THREAD, thread, 1, FAKE_MS(50), HELPER, .name = pts_text("idle\xff"));
	off_cpu(recording, HELPER, 50, 1100, 0, false);
	sample(recording, MAIN, 10, 0, false);
	sample(recording, MAIN, 50, INIT, true);
	call(recording, INIT, 20, 100);
	send_bytes(recording, 200, 8, 4);
	send_bytes(recording, 600, 1000, 10);
	sample(recording, MAIN, 605, SEND, true);
	FAKE_EVENT(recording, 1, MAIN, FAKE_MS(700), FAKE_MS(200), TEST, PTS_OP_POLLS, .bytes = 96);
	FAKE_ROW(recording, COUNT, count, 1, FAKE_MS(1200), TEST, .calls = 96);
	sample(recording, MAIN, 710, TEST, false);
	sample(recording, MAIN, 720, 0, false);
	off_cpu(recording, MAIN, 750, 755, TEST, false);
	off_cpu(recording, MAIN, 202, 204, SEND, true);
	off_cpu(recording, MAIN, 450, 550, 0, false);
	off_cpu(recording, MAIN, 1160, 1190, 0, false);
	call(recording, FINALIZE, 1100, 1150);
	fake_end(recording, FAKE_MS(1200));
}

static void time_comes_from_events_and_from_what_they_do_not_cover(void **state)
{
	record_mixed_run(*state);

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, TIMES, "1000|865|35|100");
	assert_rows(profile, "SELECT samples, outside_s, last_call FROM ranks", "3|10|-");
	assert_rows(profile, CALLS,
		    "MPI_Finalize|1|0|50\nMPI_Init|1|0|80\nMPI_Send|2|1008|20\nMPI_Test|96|0|15");
	assert_rows(profile, "SELECT min_bytes, max_bytes, calls FROM mpi_sizes ORDER BY 1",
		    "8|15|1\n512|1023|1");
	assert_rows(profile, "SELECT * FROM pairs", "0|1|2|1008");
	assert_rows(profile, "SELECT thread, name, cpu_s, mpi_s FROM threads ORDER BY 1",
		    "0|solver|30|35\n1|idle\xef\xbf\xbd|0|0");
	assert_rows(profile, "SELECT traced_fraction = 1, overhead_pct, complete FROM run",
		    "1|-|0");
	assert_note(profile, "Rank 1 left no record");
}

static void a_window_cuts_times_and_counts_by_events(void **state)
{
	record_mixed_run(*state);

	PTS_AUTO(profile)
	struct pts_profile *profile = open_profile(*state, &(struct pts_window){ 0.5, 0.606 });

	assert_rows(profile, TIMES, "106|50|6|50");
	assert_rows(profile, CALLS, "MPI_Send|1|1000|6");
	assert_rows(profile, "SELECT min_bytes, calls FROM mpi_sizes", "512|1");
	assert_rows(profile, "SELECT * FROM pairs", "0|1|1|1000");
	assert_rows(profile, "SELECT time_s, state FROM samples", "605|mpi");
	assert_rows(profile, "SELECT count(*) FROM notes WHERE text LIKE '%window%'", "0");

	PTS_AUTO(profile) struct pts_profile *whole = open_profile(*state, NULL);

	assert_rows(whole, TIMES, "1000|865|35|100");
}

static void a_window_after_the_run_is_empty(void **state)
{
	record_mixed_run(*state);

	PTS_AUTO(profile)
	struct pts_profile *profile = open_profile(*state, &(struct pts_window){ 1e30, INFINITY });

	assert_rows(profile, TIMES, "0|0|0|0");
	assert_rows(profile, CALLS, "");
}

static void a_window_counts_untraced_calls_by_their_increments(void **state)
{
	begin(*state, "ebpf");
	call(*state, BARRIER, 150, 160);
	FAKE_ROW(*state, COUNT, count, 1, FAKE_MS(400), BARRIER, .calls = 1, .untraced = 1);
	FAKE_ROW(*state, COUNT, count, 1, FAKE_MS(900), BARRIER, .calls = 2, .untraced = 2);
	fake_end(*state, FAKE_MS(1200));

	PTS_AUTO(profile)
	struct pts_profile *profile = open_profile(*state, &(struct pts_window){ 0.5, 1 });

	assert_rows(profile, CALLS, "MPI_Barrier|2|0|0");
	assert_rows(profile, "SELECT traced_fraction FROM run", "250");
	assert_note(profile, "approximate");
}

static void a_window_gives_a_receive_s_bytes_to_the_call_that_posted_it(void **state)
{
	const int irecv = 10, wait = 11;

	begin(*state, "ebpf");
	fake_site(*state, 1, irecv, "MPI_Irecv");
	fake_site(*state, 1, wait, "MPI_Wait");
	for (int i = 1; i <= 2; i++) {
		FAKE_EVENT(*state, 1, MAIN, FAKE_MS(300 * i), 0, irecv, PTS_OP_POST, .bytes = 999,
			   .request = i);
		FAKE_EVENT(*state, 1, MAIN, FAKE_MS(300 * i + 100), 0, wait, PTS_OP_RECEIVE,
			   .bytes = 4 + i, .request = i);
	}
	FAKE_ROW(*state, COUNT, count, 1, FAKE_MS(1200), irecv, .calls = 2, .bytes = 11);
	FAKE_ROW(*state, COUNT, count, 1, FAKE_MS(1200), wait, .calls = 2);
	FAKE_ROW(*state, SIZE, size, 1, FAKE_MS(1200), irecv, .bucket = 3, .calls = 2);
	fake_end(*state, FAKE_MS(1200));

	PTS_AUTO(profile)
	struct pts_profile *profile = open_profile(*state, &(struct pts_window){ 0.35, 0.65 });

	assert_rows(profile, CALLS, "MPI_Irecv|1|6|0\nMPI_Wait|1|0|0");
	assert_rows(profile, "SELECT function, min_bytes, calls FROM mpi_sizes", "MPI_Irecv|4|1");
}

static void in_a_live_log_samples_time_the_call_that_has_not_returned(void **state)
{
	begin(*state, "ebpf");
	call(*state, SEND, 200, 300);
	sample(*state, MAIN, 250, SEND, true);
	sample(*state, MAIN, 410, BARRIER, true);
	off_cpu(*state, MAIN, 420, 450, BARRIER, true);
	fake_tick(*state, FAKE_MS(1200), false);

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, TIMES, "1000|860|140|0");
}

static void in_a_live_log_a_thread_without_samples_is_off_the_cpu(void **state)
{
	fake_begin(*state);
	fake_rank(*state, 1, 1, 0, 1, FAKE_MS(100), FAKE_NEVER);
	sample(*state, MAIN, 290, 0, false);
	sample(*state, HELPER, 900, 0, false);
	fake_tick(*state, FAKE_MS(1100), false);

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, TIMES, "1000|200|0|800");
}

static void a_call_from_a_callback_counts_once_for_the_rank(void **state)
{
	begin(*state, "ebpf");
	call(*state, SEND, 210, 220);
	call(*state, SEND, 230, 240);
	call(*state, BARRIER, 200, 300);
	FAKE_EVENT(*state, 1, MAIN, FAKE_MS(200), FAKE_MS(100), BARRIER,
		   .flags = PTS_EVENT_SAME_CALL);
	FAKE_EVENT(*state, 1, MAIN, FAKE_MS(300), FAKE_MS(100), SEND, PTS_OP_GAP);
	fake_end(*state, FAKE_MS(1200));

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, TIMES, "1000|900|100|0");
	assert_rows(profile, CALLS, "MPI_Barrier|1|0|100\nMPI_Send|2|0|20");
}

static void coverage_stays_exact_past_its_depth(void **state)
{
	static struct pts_coverage coverage;

	(void)state;
	for (int64_t i = 0; i < 100000; i++)
		pts_coverage_add(&coverage, (struct pts_span){ 10 * i, 10 * i + 3 });
	assert_int_equal(coverage.total, 300000);
	pts_coverage_add(&coverage, (struct pts_span){ 999000, 1000000 });
	assert_int_equal(coverage.total, 300700);
	pts_coverage_add(&coverage, (struct pts_span){ 0, 1000001 });
	assert_int_equal(coverage.total, 1000001);
}

static void without_a_sampler_its_figures_are_null(void **state)
{
	begin(*state, "none");
	call(*state, BARRIER, 200, 300);
	call(*state, TEST, 400, 400);
	FAKE_ROW(*state, COUNT, count, 1, FAKE_MS(1200), SEND, .calls = 1);
	fake_end(*state, FAKE_MS(1200));

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, TIMES, "1000|-|100|-");
	assert_rows(profile, "SELECT samples, complete_stacks, outside_s FROM ranks", "-|-|-");
	assert_rows(profile, CALLS, "MPI_Barrier|1|0|100\nMPI_Send|1|0|-\nMPI_Test|1|0|-");
	assert_rows(profile, "SELECT sampler, lost_samples, rate_hz FROM run", "none|-|-");
}

static void a_killed_rank_shows_its_last_call_and_its_world_s_peers(void **state)
{
	fake_begin(*state);
	fake_rank(*state, 2, 8, 0, 1, FAKE_MS(1), FAKE_MS(2));
	fake_rank(*state, 1, 9, 0, 2, FAKE_MS(100), FAKE_NEVER);
	fake_site(*state, 1, SEND, "MPI_Send");
	send_bytes(*state, 200, 8, 4);
	FAKE_EVENT(*state, 1, MAIN, FAKE_MS(300), FAKE_MS(900), SEND,
		   .flags = PTS_EVENT_UNFINISHED);
	fake_end(*state, FAKE_MS(1200));

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, "SELECT rank, wall_s, mpi_s, last_call FROM ranks",
		    "0|1|0|-\n1|1100|910|MPI_Send");
	assert_rows(profile, "SELECT src, dst FROM pairs", "1|2");
}

static void a_log_cut_short_shows_the_calls_of_its_last_flush(void **state)
{
	fake_begin(*state);
	for (int process = 1; process <= 3; process++) {
		fake_rank(*state, process, 9, process - 1, 3, FAKE_MS(100), FAKE_NEVER);
		fake_site(*state, process, SEND, "MPI_Send");
		FAKE_ROW(*state, OPEN_CALL, open_call, process, FAKE_MS(500), FAKE_TID(process),
			 SEND, FAKE_MS(200));
	}
	/* Rank 0 stays in the call, rank 1 leaves it, and rank 2 does so just after the flush. */
	FAKE_ROW(*state, OPEN_CALL, open_call, 1, FAKE_MS(1100), MAIN, SEND, FAKE_MS(800));
	sample(*state, MAIN, 700, SEND, true);
	FAKE_EVENT(*state, 2, FAKE_TID(2), FAKE_MS(300), FAKE_MS(250), SEND);
	FAKE_ROW(*state, OPEN_CALL, open_call, 2, FAKE_MS(1100));
	FAKE_ROW(*state, OPEN_CALL, open_call, 3, FAKE_MS(1100), FAKE_TID(3), SEND, FAKE_MS(800));
	FAKE_EVENT(*state, 3, FAKE_TID(3), FAKE_MS(300), FAKE_MS(850), SEND);
	fake_tick(*state, FAKE_MS(1100), false);

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, "SELECT wall_s, mpi_s, last_call FROM ranks",
		    "1000|800|MPI_Send\n1000|250|-\n1000|800|MPI_Send");
	assert_rows(profile, "SELECT time_s FROM mpi_calls ORDER BY rank", "800\n250\n800");
}

static void a_plain_command_is_one_rank_of_all_its_processes(void **state)
{
	fake_begin(*state);
	fake_process(*state, 1, 0, FAKE_MS(50));
	fake_process(*state, 2, 1, FAKE_MS(60));
	FAKE_ROW(*state, THREAD, thread, 1, FAKE_MS(70), HELPER);
	sample(*state, MAIN, 80, 0, false);
	sample(*state, HELPER, 80, 0, false);
	FAKE_ROW(*state, SAMPLE, sample, 2, FAKE_MS(90), FAKE_TID(2), FAKE_MS(20));
	fake_end(*state, FAKE_MS(150));

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, TIMES, "100|30|0|70");
	assert_rows(profile, "SELECT thread, weight_s FROM samples ORDER BY 1", "0|10\n1|20\n2|10");
	assert_rows(profile, "SELECT complete, traced_fraction, mpi_library FROM run", "1|-|-");
}

static void extreme_values_do_no_harm(void **state)
{
	static const int64_t extremes[] = { INT64_MIN, -1, 0, SEND, FAKE_MS(500), INT64_MAX };

	begin(*state, "ebpf");
	for (size_t i = 0; i < PTS_COUNT(extremes) * PTS_COUNT(extremes); i++) {
		int64_t a = extremes[i / PTS_COUNT(extremes)],
			b = extremes[i % PTS_COUNT(extremes)];

		FAKE_ROW(*state, FRAME, frame, 0, a, a, b, b, b, b);
		FAKE_ROW(*state, SAMPLE, sample, 1, a, MAIN, b, b, b, b);
		FAKE_ROW(*state, OFF_CPU, off_cpu, 1, a, MAIN, b, b);
		FAKE_ROW(*state, COUNT, count, 1, a, SEND, b, b, a);
		FAKE_ROW(*state, SIZE, size, 1, a, SEND, a, b);
		FAKE_ROW(*state, PAIR, pair, 1, a, a, b, b);
		FAKE_EVENT(*state, 1, MAIN, a, b, SEND, PTS_OP_SEND, .peer = a, .bytes = b);
		FAKE_EVENT(*state, 1, MAIN, a, b, SEND, PTS_OP_POLLS, .bytes = b);
	}
	fake_end(*state, FAKE_MS(1200));

	PTS_AUTO(profile)
	struct pts_profile *profile = open_profile(*state, &(struct pts_window){ 0, 2 });

	assert_rows(profile, TIMES, "1000|0|1000|0");
	assert_rows(profile, "SELECT count(stack) FROM samples", "6");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(time_comes_from_events_and_from_what_they_do_not_cover),
		FAKE_TEST(a_window_cuts_times_and_counts_by_events),
		FAKE_TEST(a_window_after_the_run_is_empty),
		FAKE_TEST(a_window_counts_untraced_calls_by_their_increments),
		FAKE_TEST(a_window_gives_a_receive_s_bytes_to_the_call_that_posted_it),
		FAKE_TEST(in_a_live_log_samples_time_the_call_that_has_not_returned),
		FAKE_TEST(in_a_live_log_a_thread_without_samples_is_off_the_cpu),
		FAKE_TEST(a_call_from_a_callback_counts_once_for_the_rank),
		cmocka_unit_test(coverage_stays_exact_past_its_depth),
		FAKE_TEST(without_a_sampler_its_figures_are_null),
		FAKE_TEST(a_killed_rank_shows_its_last_call_and_its_world_s_peers),
		FAKE_TEST(a_log_cut_short_shows_the_calls_of_its_last_flush),
		FAKE_TEST(a_plain_command_is_one_rank_of_all_its_processes),
		FAKE_TEST(extreme_values_do_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
