/* Hand-worked traces for the calls and messages tables. Times are in ms. */
#include "merge/matching.h"
#include "profile_checks.h"

#define MESSAGES "SELECT send_s, recv_s FROM messages ORDER BY send_s"
#define SECOND_THREAD 7
#define ANY PTS_PEER_ANY, PTS_TAG_ANY

enum {
	WORLD = 1,
	COPY
};

/* A call of 1 ms on the rank's main thread, or on another. */
#define ON_THREAD(rank, tid, ms, ...)                                                              \
	FAKE_EVENT(recording, (rank) + 1, tid, FAKE_MS(ms), FAKE_MS(1), .site = 1, __VA_ARGS__)
#define CALL(rank, ms, ...) ON_THREAD(rank, FAKE_TID((rank) + 1), ms, __VA_ARGS__)

size_t __sanitizer_get_current_allocated_bytes(void);

static struct fake_recording *two_ranks(void **state)
{
	struct fake_recording *recording = *state;

	fake_begin(recording);
	for (uint32_t process = 1; process <= 2; process++) {
		fake_rank(recording, process, 9, process - 1, 2, 0, FAKE_MS(100));
		fake_site(recording, process, 1, "MPI_Waitall");
		FAKE_ROW(recording, COMM, comm, process, .id = WORLD, .key = 11, .size = 2);
		FAKE_ROW(recording, COMM, comm, process, .id = COPY, .key = 22, .size = 2);
	}
	return recording;
}

static void operation(struct fake_recording *recording, int rank, double ms, int op, int peer,
		      int tag, int request)
{
	CALL(rank, ms, .op = op, .comm = WORLD, .peer = peer, .tag = tag, .request = request);
}

static void send_at(struct fake_recording *recording, double ms, int tag)
{
	operation(recording, 0, ms, PTS_OP_SEND, 1, tag, 0);
}

static void receive_at(struct fake_recording *recording, double ms, int tag, int request)
{
	operation(recording, 1, ms, PTS_OP_RECEIVE, 0, tag, request);
}

static void expect(struct fake_recording *recording, const char *sql, const char *rows)
{
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(recording, NULL);

	assert_rows(profile, sql, rows);
}

static void expect_messages(struct fake_recording *recording, const char *rows)
{
	fake_end(recording, FAKE_MS(100));
	expect(recording, MESSAGES, rows);
}

static void receives_match_as_posted_not_as_completed(void **state)
{
	struct fake_recording *recording = two_ranks(state);

	for (int ms = 10; ms <= 16; ms += 2)
		send_at(recording, ms, 5);
	operation(recording, 1, 1, PTS_OP_POST, ANY, 1);
	operation(recording, 1, 3, PTS_OP_POST, 0, 5, 2);
	receive_at(recording, 5, 5, 0); /* Before its send, as with a clock that is off. */
	receive_at(recording, 30, 5, 2);
	ON_THREAD(1, SECOND_THREAD, 40, .op = PTS_OP_RECEIVE, .comm = WORLD, .tag = 5,
		  .request = 1);
	expect_messages(recording, "10|41\n12|31\n14|6\n16|-");
}

static void communicators_tags_and_self_keep_apart(void **state)
{
	struct fake_recording *recording = two_ranks(state);

	CALL(0, 1, .op = PTS_OP_SEND, .comm = COPY, .peer = 1, .tag = 5);
	send_at(recording, 3, 5);
	send_at(recording, 5, 6);
	operation(recording, 0, 7, PTS_OP_SEND, 0, 5, 0);
	operation(recording, 0, 9, PTS_OP_RECEIVE, 0, 5, 0);
	receive_at(recording, 20, 6, 0);
	receive_at(recording, 30, 5, 0);
	CALL(1, 40, .op = PTS_OP_RECEIVE, .comm = COPY, .tag = 5);
	expect_messages(recording, "1|41\n3|31\n5|21\n7|10");
}

static void cancelled_requests_take_no_place(void **state)
{
	struct fake_recording *recording = two_ranks(state);

	fake_site(recording, 1, 2, "MPI_Cancel");
	operation(recording, 0, 1, PTS_OP_SEND, 1, 5, 1);
	send_at(recording, 3, 5);
	operation(recording, 0, 50, PTS_OP_CANCELLED, 1, 5, 1);
	operation(recording, 1, 1, PTS_OP_POST, ANY, 1);
	receive_at(recording, 20, 5, 0);
	operation(recording, 1, 60, PTS_OP_CANCELLED, ANY, 1);
	expect_messages(recording, "3|21");
}

static void an_abandoned_receive_spoils_only_what_it_could_take(void **state)
{
	struct fake_recording *recording = two_ranks(state);

	for (int ms = 1; ms <= 5; ms += 2)
		send_at(recording, ms, 5);
	send_at(recording, 7, 6);
	receive_at(recording, 10, 5, 0);
	operation(recording, 1, 12, PTS_OP_POST, PTS_PEER_ANY, 5, 1);
	receive_at(recording, 14, 5, 0);
	receive_at(recording, 16, 6, 0);
	operation(recording, 1, 18, PTS_OP_ABANDONED, PTS_PEER_ANY, 5, 1);
	expect_messages(recording, "1|11\n3|-\n5|-\n7|17");
}

static void a_send_whose_cancellation_may_be_lost_is_in_doubt(void **state)
{
	struct fake_recording *recording = two_ranks(state);

	fake_site(recording, 1, 2, "MPI_Cancel");
	operation(recording, 0, 1, PTS_OP_SEND, 1, 5, 1);
	send_at(recording, 3, 5);
	CALL(0, 50, .op = PTS_OP_GAP, .bytes = 2);
	receive_at(recording, 60, 5, 0);
	expect_messages(recording, "1|-\n3|-");
}

static void ends_of_different_sizes_do_not_match_among_threads(void **state)
{
	struct fake_recording *recording = two_ranks(state);

	send_at(recording, 1, 5);
	CALL(1, 2, .op = PTS_OP_RECEIVE, .comm = WORLD, .tag = 5, .bytes = 8);
	ON_THREAD(1, SECOND_THREAD, 2, .op = PTS_OP_NONE);
	expect_messages(recording, "1|-");
}

static void a_truncated_receive_matches(void **state)
{
	struct fake_recording *recording = two_ranks(state);

	CALL(0, 1, .op = PTS_OP_SEND, .comm = WORLD, .peer = 1, .tag = 5, .bytes = 8);
	receive_at(recording, 2, 5, 0);
	expect_messages(recording, "1|3");
}

static void nothing_matches_past_a_damaged_chunk(void **state)
{
	struct fake_recording *recording = two_ranks(state);
	PTS_AUTO(file) FILE *log = fopen(fake_path(recording, "node-alpha.ptlog"), "r+e");

	assert_non_null(log);
	send_at(recording, 1, 5);
	for (int ms = 10; ms <= 30; ms += 10)
		receive_at(recording, ms, 5, 0);
	fake_tick(recording, FAKE_MS(2), false);
	assert_int_equal(fseek(log, 0, SEEK_END), 0);
	send_at(recording, 3, 5);
	fake_tick(recording, FAKE_MS(4), false);
	send_at(recording, 5, 5);
	fake_end(recording, FAKE_MS(100));
	assert_true(fputs("ruin", log) >= 0 && !fflush(log));
	expect(recording, MESSAGES, "1|11\n5|-");
}

static void a_receive_open_all_run_holds_up_nothing(void **state)
{
	const int count = 200000;
	struct fake_recording *recording = two_ranks(state);
	PTS_AUTO(model) struct pts_model *model = NULL;
	PTS_AUTO(matching) struct pts_matching *matching = NULL;
	const struct pts_message *message;
	struct pts_err err;
	size_t peak = 0;
	int seen = 0;

	operation(recording, 1, 0, PTS_OP_POST, ANY, 1);
	for (int i = 0; i < count; i++) {
		send_at(recording, 2 * i + 2, i);
		if (i)
			receive_at(recording, 2 * i + 3, i, 0);
	}
	receive_at(recording, 2 * count + 3, 0, 1);
	fake_end(recording, FAKE_MS(3 * count));
	assert_int_equal(pts_model_load(recording->dir, &model, &err), 0);

	size_t before = __sanitizer_get_current_allocated_bytes();

	assert_int_equal(pts_matching_open(model, &matching, &err), 0);
	for (; pts_matching_next(matching, &message, &err) > 0; seen++) {
		assert_int_equal(message->receive.end_ns, FAKE_MS(2 * (message->tag ?: count) + 4));
		if (seen % 1024 == 0)
			peak = pts_max(peak, __sanitizer_get_current_allocated_bytes());
	}
	assert_int_equal(seen, count);
	assert_true(peak - before < 6 << 20); /* Two chunks take 3 MB; all messages, 20. */
}

static void a_call_is_one_row_whatever_it_did(void **state)
{
	struct fake_recording *recording = two_ranks(state);
	const struct pts_window window = { 0.002, 0.004 };

	CALL(0, 1, .op = PTS_OP_SEND, .bytes = 8);
	CALL(0, 1, .op = PTS_OP_RECEIVE, .flags = PTS_EVENT_SAME_CALL, .bytes = 16, .request = 2);
	ON_THREAD(0, SECOND_THREAD, 1, .op = PTS_OP_SEND, .bytes = 4, .request = 1);
	CALL(0, 3, .op = PTS_OP_POLLS, .bytes = 500);
	CALL(0, 5, .op = PTS_OP_GAP, .bytes = 3);
	CALL(1, 7, .flags = PTS_EVENT_UNFINISHED);
	fake_end(recording, FAKE_MS(100));
	expect(recording,
	       "SELECT rank, thread, start_s, end_s, bytes, polls FROM calls ORDER BY 3, 2",
	       "0|0|1|2|24|-\n0|1|1|2|4|-\n0|0|3|4|0|500\n1|0|7|-|-|-");
	expect(recording, "SELECT function FROM calls WHERE rank = 1", "MPI_Waitall");

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(recording, &window);

	assert_rows(profile, "SELECT start_s FROM calls", "3");
}

#define GAP(rank, ms, calls)                                                                       \
	FAKE_EVENT(recording, (rank) + 1, FAKE_TID((rank) + 1), FAKE_MS(ms), .op = PTS_OP_GAP,     \
		   .flags = PTS_EVENT_BY_BUDGET, .bytes = (calls))

/* The totals of that many messages with tags 5 and 6. */
static void anchor(struct fake_recording *recording, int rank, double ms, int fives, int sixes)
{
	uint32_t sum = fives * pts_channel_hash(11, 5) + sixes * pts_channel_hash(11, 6);

	CALL(rank, ms, .op = rank ? PTS_OP_RECEIVED_BEFORE : PTS_OP_SENT_BEFORE, .peer = !rank,
	     .bytes = fives + sixes, .bytes_in = sum);
}

/* The counts agree at once, but the first receive is of a message from before the window. */
static void windows_match_back_from_where_the_sums_agree(void **state)
{
	struct fake_recording *recording = two_ranks(state);

	GAP(0, 10, 1);
	anchor(recording, 0, 10, 1, 0);
	send_at(recording, 10, 6);
	send_at(recording, 12, 5);
	send_at(recording, 14, 6);
	GAP(1, 20, 1);
	anchor(recording, 1, 20, 0, 1);
	receive_at(recording, 20, 6, 0);
	receive_at(recording, 22, 5, 0);
	receive_at(recording, 24, 5, 0);
	expect_messages(recording, "10|-\n12|25\n14|21");
}

static void a_receive_from_before_the_window_keeps_its_place(void **state)
{
	struct fake_recording *recording = two_ranks(state);

	send_at(recording, 1, 5);
	send_at(recording, 3, 5);
	GAP(1, 10, 1);
	CALL(1, 10, .op = PTS_OP_POST, .flags = PTS_EVENT_STILL_OPEN, .comm = WORLD,
	     .peer = PTS_PEER_ANY, .tag = PTS_TAG_ANY, .request = 7);
	anchor(recording, 1, 10, 0, 0);
	receive_at(recording, 10, 5, 0);
	receive_at(recording, 20, 5, 7);
	expect_messages(recording, "1|-\n3|11");
	expect(recording, "SELECT start_s FROM calls WHERE rank = 1", "10\n20");
}

static void without_an_anchor_nothing_matches(void **state)
{
	struct fake_recording *recording = two_ranks(state);

	send_at(recording, 1, 5);
	GAP(1, 10, 1);
	receive_at(recording, 10, 5, 0);
	expect_messages(recording, "1|-");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(receives_match_as_posted_not_as_completed),
		FAKE_TEST(communicators_tags_and_self_keep_apart),
		FAKE_TEST(cancelled_requests_take_no_place),
		FAKE_TEST(an_abandoned_receive_spoils_only_what_it_could_take),
		FAKE_TEST(a_send_whose_cancellation_may_be_lost_is_in_doubt),
		FAKE_TEST(ends_of_different_sizes_do_not_match_among_threads),
		FAKE_TEST(a_truncated_receive_matches),
		FAKE_TEST(nothing_matches_past_a_damaged_chunk),
		FAKE_TEST(a_receive_open_all_run_holds_up_nothing),
		FAKE_TEST(a_call_is_one_row_whatever_it_did),
		FAKE_TEST(windows_match_back_from_where_the_sums_agree),
		FAKE_TEST(a_receive_from_before_the_window_keeps_its_place),
		FAKE_TEST(without_an_anchor_nothing_matches),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
