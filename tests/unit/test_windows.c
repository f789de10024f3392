/* One hand-worked rank with two tracing windows, through every reader of events. Times are in ms.
 */
#include "merge/timeline.h"
#include "merge/windows.h"
#include "profile_checks.h"

enum {
	SEND = 1,
	BARRIER,
	POST,
	SIZE
};

#define ROW(ms, length, ...)                                                                       \
	FAKE_EVENT(recording, 1, FAKE_TID(1), FAKE_MS(ms), FAKE_MS(length), __VA_ARGS__)
#define GAP(ms, calls) ROW(ms, 0, .op = PTS_OP_GAP, .flags = PTS_EVENT_BY_BUDGET, .bytes = (calls))
#define COUNT(...) FAKE_ROW(recording, COUNT, count, 1, FAKE_MS(100), __VA_ARGS__)

/* Traced until 10 and from 50 to 60. */
static struct pts_profile *open_windows(void **state, const struct pts_window *window)
{
	struct fake_recording *recording = *state;

	fake_begin(recording);
	fake_rank(recording, 1, 9, 0, 1, 0, FAKE_MS(100));
	fake_site(recording, 1, SEND, "MPI_Send");
	fake_site(recording, 1, BARRIER, "MPI_Barrier");
	fake_site(recording, 1, POST, "MPI_Irecv");
	fake_site(recording, 1, SIZE, "MPI_Comm_size");
	ROW(0, 2, SEND, PTS_OP_SEND);
	ROW(8, 2, BARRIER, PTS_OP_COLLECTIVE);
	GAP(50, 8);
	ROW(50, 0, POST, PTS_OP_POST, PTS_EVENT_STILL_OPEN, .request = 3);
	ROW(50, 0, SEND, PTS_OP_SENT_BEFORE, .bytes = 4);
	ROW(50, 2, SEND, PTS_OP_SEND);
	ROW(58, 0, BARRIER, PTS_OP_COLLECTIVES_BEFORE, .bytes = 5);
	ROW(58, 2, BARRIER, PTS_OP_COLLECTIVE);
	GAP(100, 4);
	COUNT(SEND, .calls = 9, .untraced = 7);
	COUNT(BARRIER, .calls = 6, .untraced = 4);
	COUNT(POST, .calls = 1, .untraced = 1);
	COUNT(SIZE, .calls = 8);
	FAKE_ROW(recording, SAMPLE, sample, 1, FAKE_MS(30), FAKE_TID(1), FAKE_MS(10), .site = SEND);
	FAKE_ROW(recording, SAMPLE, sample, 1, FAKE_MS(51), FAKE_TID(1), FAKE_MS(10), .site = SEND,
		 .timed = 1);
	fake_end(recording, FAKE_MS(100));
	return open_profile(recording, window);
}

static void anchors_are_not_calls_and_gaps_are_no_loss(void **state)
{
	PTS_AUTO(profile) struct pts_profile *profile = open_windows(state, NULL);

	assert_rows(profile, "SELECT start_s, end_s, bytes FROM calls",
		    "0|2|0\n8|10|0\n50|52|0\n58|60|0");
	assert_rows(profile, "SELECT calls, time_s FROM mpi_calls WHERE function = 'MPI_Send'",
		    "9|14");
	assert_rows(profile, "SELECT complete, lost_events FROM run", "1|0");
	assert_rows(profile, "SELECT mpi_s, traced_fraction, traced_s FROM ranks", "18|500|20");
	assert_rows(profile, "SELECT * FROM windows", "0|0|0|10|2\n0|0|50|60|2");
}

static void a_span_of_time_has_the_windows_that_reach_into_it(void **state)
{
	PTS_AUTO(profile)
	struct pts_profile *profile = open_windows(state, &(struct pts_window){ 0.055, 0.07 });

	assert_rows(profile, "SELECT from_s FROM windows", "50");
	assert_rows(profile, "SELECT wall_s, traced_s FROM ranks", "15|5");
}

#define COUNTS "SELECT function, calls FROM mpi_calls WHERE function != 'MPI_Irecv' ORDER BY 1"

/* The only flush is at 100, and the gaps take 80. */
static void a_span_between_two_flushes_gets_its_share_of_the_gaps_calls(void **state)
{
	PTS_AUTO(profile)
	struct pts_profile *early = open_windows(state, &(struct pts_window){ 0, 0.055 });
	PTS_AUTO(profile)
	struct pts_profile *late = open_profile(*state, &(struct pts_window){ 0.055, 1 });
	PTS_AUTO(profile)
	struct pts_profile *traced = open_profile(*state, &(struct pts_window){ 0.05, 0.06 });

	assert_rows(early, COUNTS, "MPI_Barrier|3\nMPI_Comm_size|4\nMPI_Send|5");
	assert_rows(late, COUNTS, "MPI_Barrier|3\nMPI_Comm_size|4\nMPI_Send|4");
	assert_rows(traced, COUNTS, "MPI_Barrier|1\nMPI_Send|1");
}

static void counts_reach_back_no_further_than_the_previous_flush(void **state)
{
	struct fake_recording *recording = *state;

	fake_job(recording, "off");
	fake_node(recording, "alpha", "ebpf", false);
	fake_rank(recording, 1, 9, 0, 2, 0, FAKE_MS(100));
	fake_site(recording, 1, SEND, "MPI_Send");
	fake_tick(recording, FAKE_MS(60), false);
	COUNT(SEND, .calls = 400, .bytes = 3200, .untraced = 400);
	FAKE_ROW(recording, PAIR, pair, 1, FAKE_MS(100), .peer = 1, .messages = 400, .bytes = 3200);
	fake_end(recording, FAKE_MS(100));

	PTS_AUTO(profile)
	struct pts_profile *profile = open_profile(recording, &(struct pts_window){ 0.02, 0.07 });

	assert_rows(profile, "SELECT calls, bytes FROM mpi_calls", "100|800");
	assert_rows(profile, "SELECT messages, bytes FROM pairs", "100|800");
}

static void collectives_count_on_from_their_anchor(void **state)
{
	PTS_AUTO(profile) struct pts_profile *profile = open_windows(state, NULL);
	PTS_AUTO(events) struct pts_events *events = NULL;
	const int64_t numbers[] = { 0, 1, 0, 0, 6, 0 };
	const struct pts_event *event;
	struct pts_err err;

	assert_int_equal(pts_events_open(pts_profile_model(profile), NULL, &events, &err), 0);
	for (size_t i = 0; i < PTS_COUNT(numbers); i++) {
		assert_int_equal(pts_events_next(events, &event, &err), 1);
		assert_int_equal(event->collective, numbers[i]);
	}
	assert_int_equal(pts_events_next(events, &event, &err), 0);
}

static void the_timeline_scales_messages_by_the_calls_in_gaps(void **state)
{
	PTS_AUTO(profile) struct pts_profile *profile = open_windows(state, NULL);
	const struct pts_model *model = pts_profile_model(profile);
	const struct pts_time_axis axis =
		pts_time_axis_of((struct pts_span){ 0, FAKE_MS(100) }, 10);
	const double messages[] = { 1, 1, 1, 1, 1, 1, 0.5, 0.5, 0.5, 0.5 };
	struct pts_time_bin bins[PTS_COUNT(messages)];
	struct pts_timeline timeline = { bins };
	struct pts_err err;

	assert_int_equal(pts_timeline_reduce(model, model->ranks.items, &axis, &timeline, &err), 0);
	for (size_t i = 0; i < axis.bins; i++) {
		assert_int_equal(bins[i].lacks_events, i % 5 != 0);
		assert_true(bins[i].estimated_messages == messages[i]);
	}
	assert_int_equal(bins[2].mpi_ns, FAKE_MS(10));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(anchors_are_not_calls_and_gaps_are_no_loss),
		FAKE_TEST(a_span_of_time_has_the_windows_that_reach_into_it),
		FAKE_TEST(a_span_between_two_flushes_gets_its_share_of_the_gaps_calls),
		FAKE_TEST(counts_reach_back_no_further_than_the_previous_flush),
		FAKE_TEST(collectives_count_on_from_their_anchor),
		FAKE_TEST(the_timeline_scales_messages_by_the_calls_in_gaps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
