/* Hand-worked timelines of 40 ms, and their pictures. Times are in ms. */
#include "merge/timeline.h"
#include "profile_checks.h"
#include "reports/view.h"

#define BINS 4
#define MAIN FAKE_TID(1)
#define CALL(from, to, ...)                                                                        \
	FAKE_EVENT(recording, 1, MAIN, FAKE_MS(from), FAKE_MS((to) - (from)), __VA_ARGS__)
#define SAMPLE(ms, weight, ...)                                                                    \
	FAKE_ROW(recording, SAMPLE, sample, 1, FAKE_MS(ms), MAIN, FAKE_MS(weight), __VA_ARGS__)
#define OFF_CPU(from, to, ...)                                                                     \
	FAKE_ROW(recording, OFF_CPU, off_cpu, 1, FAKE_MS(to), MAIN, FAKE_MS((to) - (from)),        \
		 __VA_ARGS__)

enum {
	SEND = 1,
	WAIT,
	TEST
};

static struct fake_recording *add_ranks(struct fake_recording *recording, int count)
{
	for (int rank = 0; rank < count; rank++)
		fake_rank(recording, rank + 1, 9, rank, count, 0, FAKE_MS(40));
	fake_site(recording, 1, SEND, "MPI_Send");
	fake_site(recording, 1, WAIT, "MPI_Wait");
	fake_site(recording, 1, TEST, "MPI_Test");
	return recording;
}

static struct fake_recording *one_rank(void **state)
{
	fake_begin(*state);
	return add_ranks(*state, 1);
}

/* A bin reads "compute/MPI/off function sent:received". The sums must be those of ranks. */
static void expect_bins(struct fake_recording *recording, const char *expected)
{
	fake_end(recording, FAKE_MS(40));

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(recording, NULL);
	const struct pts_model *model = pts_profile_model(profile);
	struct pts_time_axis axis = pts_time_axis_of((struct pts_span){ 0, FAKE_MS(40) }, BINS);
	struct pts_time_bin bins[BINS];
	struct pts_timeline timeline = { bins };
	struct pts_err err;
	double sums[3] = { 0 };
	char text[256], *end = text;

	assert_int_equal(pts_timeline_reduce(model, model->ranks.items, &axis, &timeline, &err), 0);
	for (const struct pts_time_bin *bin = bins; bin < bins + BINS; bin++) {
		const double ms[] = { bin->compute_ns / 1e6, bin->mpi_ns / 1e6,
				      bin->off_cpu_ns / 1e6 };

		end += sprintf(end, "%g/%g/%g %s ", ms[0], ms[1], ms[2], bin->function ?: "-");
		end += bin->lacks_events ? sprintf(end, "?, ")
					 : sprintf(end, "%d:%d, ", (int)bin->sent.bytes,
						   (int)bin->received.bytes);
		for (int i = 0; i < 3; i++)
			sums[i] += ms[i];
	}
	end[-2] = '\0';
	assert_string_equal(text, expected);
	sprintf(text, "%g|%g|%g", sums[0], sums[1], sums[2]);
	assert_rows(profile, "SELECT compute_s, mpi_s, off_cpu_s FROM ranks", text);
}

static void calls_are_cut_at_the_edges_of_bins(void **state)
{
	struct fake_recording *recording = one_rank(state);

	CALL(8, 13, SEND, PTS_OP_SEND, .bytes = 64);
	CALL(14, 31, WAIT, PTS_OP_RECEIVE, .bytes = 32);
	CALL(14, 31, WAIT, PTS_OP_RECEIVE, PTS_EVENT_SAME_CALL, .bytes = 32);
	SAMPLE(20, 5, .site = WAIT, .timed = 1);
	OFF_CPU(22, 28, WAIT, 1);
	OFF_CPU(33, 37, 0);
	expect_bins(recording, "8/2/0 MPI_Send 64:0, 1/9/0 MPI_Wait 0:0, 0/10/0 MPI_Wait 0:0, "
			       "5/1/4 MPI_Wait 0:64");
}

static void a_call_inside_another_counts_once(void **state)
{
	struct fake_recording *recording = one_rank(state);

	CALL(7, 12, SEND);
	CALL(21, 22, SEND);
	CALL(5, 25, WAIT);
	expect_bins(recording, "5/5/0 MPI_Wait 0:0, 0/10/0 MPI_Wait 0:0, 5/5/0 MPI_Wait 0:0, "
			       "10/0/0 - 0:0");
}

static void samples_time_polls_and_their_excess_moves_on(void **state)
{
	struct fake_recording *recording = one_rank(state);

	CALL(0, 40, TEST, PTS_OP_POLLS, .bytes = 1000);
	SAMPLE(7, 6, .site = TEST);
	SAMPLE(9, 6, .site = TEST);
	OFF_CPU(31, 34, TEST);
	expect_bins(recording, "0/10/0 MPI_Test 0:0, 8/2/0 MPI_Test 0:0, 10/0/0 - 0:0, "
			       "7/3/0 MPI_Test 0:0");
}

static void messages_are_unknown_in_a_gap_and_cancelled_ones_absent(void **state)
{
	struct fake_recording *recording = one_rank(state);

	fake_site(recording, 1, 9, "MPI_Cancel");
	CALL(1, 2, SEND, PTS_OP_SEND, .bytes = 8, .request = 1);
	CALL(11, 12, WAIT, PTS_OP_CANCELLED, .request = 1);
	CALL(25, 25, 0, PTS_OP_GAP);
	expect_bins(recording, "9/1/0 MPI_Send 0:0, 9/1/0 MPI_Wait ?, 10/0/0 - ?, 10/0/0 - 0:0");
}

static void a_command_without_mpi_computes_where_it_was_sampled(void **state)
{
	struct fake_recording *recording = *state;

	fake_begin(recording);
	fake_process(recording, 1, 0, 0);
	SAMPLE(14, 10, 0);
	expect_bins(recording, "6/0/4 - 0:0, 4/0/6 - 0:0, 0/0/10 - 0:0, 0/0/10 - 0:0");
}

/* 40 columns of 1 ms, for ranks with short labels. */
static void expect_text(struct fake_recording *recording, const char *part)
{
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(recording, NULL);
	PTS_AUTO(memory) char *text = NULL;
	size_t size;
	struct pts_err err;
	struct pts_request request = { .profile = profile,
				       .out = open_memstream(&text, &size),
				       .window = { -INFINITY, INFINITY },
				       .width = 62,
				       .limit = -1 };

	assert_int_equal(pts_view_timeline(&request, &err), 0);
	assert_int_equal(fclose(request.out), 0);
	if (!strstr(text, part))
		fail_msg("no \"%s\" in:\n%s", part, text);
}

static void the_picture_has_a_character_for_each_column(void **state)
{
	struct fake_recording *recording = one_rank(state);

	FAKE_ROW(recording, COMM, comm, 1, .id = 0);
	CALL(5, 7.5, SEND, PTS_OP_SEND, .tag = 3);
	OFF_CPU(10, 15, 0);
	CALL(20, 29.5, WAIT, PTS_OP_RECEIVE, .tag = 3);
	FAKE_ROW(recording, PAIR, pair, 1, FAKE_MS(40), .peer = 0, .messages = 1);
	fake_end(recording, FAKE_MS(40));
	expect_text(recording, "           0.00 s    0.01 s    0.02 s    0.03 s\n"
			       "           |---------|---------|---------|---------\n"
			       "rank 0     =====SSs==.....=====WWWWWWWWWw==========    30% MPI\n"
			       "  messages      >                       <\n");
	expect_text(recording, "W w  MPI_Wait\n");
	expect_text(recording, "0.005000 s  0.029500 s  24.5 ms\n");
}

static void many_ranks_fold_into_bands(void **state)
{
	fake_begin(*state);
	fake_end(add_ranks(*state, 40), FAKE_MS(40));
	expect_text(*state, "\nranks 36-38 =====");
	expect_text(*state, "\nrank 39     =====");
}

static void what_was_not_measured_is_not_drawn_as_compute(void **state)
{
	fake_job(*state, "off");
	fake_node(*state, "alpha", "none", false);
	fake_end(add_ranks(*state, 1), FAKE_MS(40));
	expect_text(*state, "rank 0     ?????");
	expect_text(*state, "  messages ?????");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(calls_are_cut_at_the_edges_of_bins),
		FAKE_TEST(a_call_inside_another_counts_once),
		FAKE_TEST(samples_time_polls_and_their_excess_moves_on),
		FAKE_TEST(messages_are_unknown_in_a_gap_and_cancelled_ones_absent),
		FAKE_TEST(a_command_without_mpi_computes_where_it_was_sampled),
		FAKE_TEST(the_picture_has_a_character_for_each_column),
		FAKE_TEST(many_ranks_fold_into_bands),
		FAKE_TEST(what_was_not_measured_is_not_drawn_as_compute),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
