/* Series over windows and over several logs, nodes that stand out, and the speed of messages. */
#include "agent/series.h"
#include "profile_checks.h"

#define PROFILE __attribute__((cleanup(drop_profile))) struct pts_profile

static void drop_profile(struct pts_profile **profile)
{
	pts_profile_free(*profile);
}

/* One value a second, from from_s on. */
static void log_series(struct fake_recording *recording, enum pts_metric metric, int from_s,
		       const int64_t *values, size_t count)
{
	struct pts_series_set set = { recording->node, .last_id = metric };

	for (size_t i = 0; i < count; i++)
		pts_series_put(pts_series_of(&set, metric, "", 0),
			       recording->node_clock + (from_s + (int64_t)i) * PTS_NS_PER_S,
			       values[i]);
	pts_series_release(&set);
}

#define SERIES(recording, metric, from_s, ...)                                                     \
	log_series(recording, PTS_METRIC_##metric, from_s, (int64_t[]){ __VA_ARGS__ },             \
		   PTS_COUNT(((int64_t[]){ __VA_ARGS__ })))

static void write_six_seconds(struct fake_recording *recording)
{
	fake_begin(recording);
	fake_rank(recording, 1, 1, 0, 1, 0, FAKE_MS(6000));
	SERIES(recording, TCP_SENT, 0, 50, 60, 60, 60, 100, 100, 110);
	SERIES(recording, MEMORY_USED, 0, 10, 10, 10, 70, 40, 40, 40);
	fake_end(recording, FAKE_MS(6000));
}

#define TOTALS "SELECT metric, value / 1000, peak / 1000, seconds FROM node_totals ORDER BY 1"

static void only_changes_have_rows_and_totals_cover_all_the_time(void **state)
{
	write_six_seconds(*state);
	PROFILE *profile = open_profile(*state, NULL);

	assert_rows(profile,
		    "SELECT time_s, value / 1000, interval_s FROM node_series WHERE host = 'alpha'",
		    "1000|10|1000\n4000|40|1000\n6000|10|1000\n0|10|-\n3000|70|-\n4000|40|-");
	assert_rows(profile, "SELECT count(*) FROM node_series WHERE host = 'beta'", "0");
	assert_rows(profile, TOTALS, "memory.used|30|70|6000\ntcp.sent|60|40|6000");
	assert_rows(profile,
		    "SELECT points ->> 5, points ->> 15, points ->> 35 FROM node_trends"
		    " ORDER BY metric",
		    "10|10|70\n10|0|40");
}

static void a_window_takes_its_part_of_an_interval_and_the_level_before_it(void **state)
{
	write_six_seconds(*state);
	PROFILE *profile = open_profile(*state, &(struct pts_window){ 1.5, 3.5 });

	assert_rows(profile, TOTALS, "memory.used|25|70|2000\ntcp.sent|20|40|2000");
}

static void two_logs_of_a_host_count_the_time_that_they_share_once(void **state)
{
	struct fake_recording *recording = *state;

	fake_job(recording, "auto");
	fake_node(recording, "alpha+2", "ebpf", false);
	SERIES(recording, TCP_RETRANSMITS, 0, 0, 10, 20);
	fake_tick(recording, FAKE_MS(2000), true);
	fake_node(recording, "alpha+3", "ebpf", false);
	SERIES(recording, TCP_RETRANSMITS, 1, 10, 20, 30);
	fake_end(recording, FAKE_MS(3000));
	PROFILE *profile = open_profile(recording, NULL);

	assert_rows(profile, "SELECT host, retransmits FROM nodes", "alpha|30");
}

static void the_node_unlike_the_others_stands_out_but_not_the_launchers(void **state)
{
	static const int64_t resent[] = { 100, 110, 900, 95, 5000 };
	struct fake_recording *recording = *state;

	fake_job(recording, "auto");
	for (int node = 0; node < 5; node++) {
		fake_node(recording, (char[]){ (char)('a' + node), '\0' }, "ebpf", false);
		if (node < 4)
			fake_rank(recording, 1, 1, node, 4, 0, FAKE_MS(1000));
		SERIES(recording, TCP_RETRANSMITS, 0, 0, resent[node]);
		fake_tick(recording, FAKE_MS(1000), true);
	}
	fake_end(recording, FAKE_MS(1000));
	PROFILE *profile = open_profile(recording, NULL);

	assert_rows(profile, "SELECT host, figure, median / 1000 FROM node_figures WHERE outlier",
		    "c|retransmits|100");
}

static void under_the_timer_a_strangers_kernel_time_leaves_the_job_its_compute(void **state)
{
	struct fake_recording *recording = *state;

	fake_job(recording, "auto");
	fake_node(recording, "alpha", "timer", false);
	fake_rank(recording, 1, 1, 0, 1, 0, FAKE_MS(1000));
	SERIES(recording, CPU_USER, 0, 0, 60);
	SERIES(recording, CPU_KERNEL, 0, 0, 40);
	FAKE_ROW(recording, FRAME, frame, 0, .id = 1);
	FAKE_ROW(recording, SAMPLE, sample, 1, FAKE_MS(500), FAKE_TID(1), FAKE_MS(300), .stack = 1);
	fake_end(recording, FAKE_MS(1000));
	PROFILE *profile = open_profile(recording, NULL);

	assert_rows(profile, "SELECT compute_s, kernel_s, others_s FROM cpu_times", "180|400|420");
}

static void message_end(struct fake_recording *recording, int op, int peer, int from_ms, int to_ms)
{
	FAKE_EVENT(recording, 1, FAKE_TID(1), .time = FAKE_MS(from_ms),
		   .duration_ns = FAKE_MS(to_ms - from_ms), .site = 1, .op = op, .comm = 1,
		   .peer = peer, .bytes = 3000);
}

static void begin_node(struct fake_recording *recording, const char *host, int rank)
{
	fake_node(recording, host, "ebpf", false);
	fake_rank(recording, 1, 1, rank, 3, 0, FAKE_MS(1000));
	fake_site(recording, 1, 1, "MPI_Sendrecv");
	FAKE_ROW(recording, COMM, comm, 1, .id = 1, .key = 1, .size = 3);
}

/* In flight from 100 to 300 ms and, posted late, from 200 to 400. The second has untraced fellows.
 */
static void write_two_messages(struct fake_recording *recording, int messages, int bytes)
{
	fake_job(recording, "auto");
	begin_node(recording, "a", 0);
	message_end(recording, PTS_OP_SEND, 1, 100, 110);
	message_end(recording, PTS_OP_SEND, 2, 110, 120);
	FAKE_ROW(recording, PAIR, pair, 1, FAKE_MS(900), .peer = 1, .messages = 1, .bytes = 3000);
	FAKE_ROW(recording, PAIR, pair, 1, FAKE_MS(900), .peer = 2, .messages = messages,
		 .bytes = bytes);
	fake_tick(recording, FAKE_MS(1000), true);
	begin_node(recording, "b", 1);
	message_end(recording, PTS_OP_RECEIVE, 0, 10, 300);
	fake_tick(recording, FAKE_MS(1000), true);
	begin_node(recording, "c", 2);
	message_end(recording, PTS_OP_RECEIVE, 0, 200, 400);
	fake_end(recording, FAKE_MS(1000));
}

#define SPEEDS                                                                                     \
	"SELECT host, route, bytes, moving_s, bytes_per_s / 1000, estimated FROM node_traffic"     \
	" ORDER BY 1"

static void bandwidth_counts_the_time_with_any_message_in_flight(void **state)
{
	write_two_messages(*state, 3, 9000);
	PROFILE *profile = open_profile(*state, NULL);

	assert_rows(profile, SPEEDS,
		    "a|out|12000|600|20000|1\nb|in|3000|200|15000|0\nc|in|9000|600|15000|1");
}

static void messages_are_in_flight_no_longer_than_the_ranks_ran(void **state)
{
	write_two_messages(*state, 99, 297000);
	PROFILE *profile = open_profile(*state, NULL);

	assert_rows(profile, SPEEDS " LIMIT 1", "a|out|300000|1000|300000|1");
}

static void small_messages_do_not_stand_for_large_ones(void **state)
{
	write_two_messages(*state, 3, 900000);
	PROFILE *profile = open_profile(*state, NULL);

	assert_rows(profile, SPEEDS " LIMIT 2", "a|out|903000|-|-|-\nb|in|3000|200|15000|0");
	assert_rows(profile, "SELECT host FROM unmeasured WHERE subject LIKE 'bandwidth%'", "a\nc");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(only_changes_have_rows_and_totals_cover_all_the_time),
		FAKE_TEST(a_window_takes_its_part_of_an_interval_and_the_level_before_it),
		FAKE_TEST(two_logs_of_a_host_count_the_time_that_they_share_once),
		FAKE_TEST(under_the_timer_a_strangers_kernel_time_leaves_the_job_its_compute),
		FAKE_TEST(the_node_unlike_the_others_stands_out_but_not_the_launchers),
		FAKE_TEST(bandwidth_counts_the_time_with_any_message_in_flight),
		FAKE_TEST(messages_are_in_flight_no_longer_than_the_ranks_ran),
		FAKE_TEST(small_messages_do_not_stand_for_large_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
