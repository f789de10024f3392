/* Hand-worked traces for the critical path. Times are in ms. */
#include "analysis/critical_segments.h"
#include "analysis/waits.h"
#include "fake_trace.h"
#include "profile_checks.h"

#define PATH "SELECT rank, function, seconds FROM critical_path ORDER BY 1, 2"
#define SEGMENTS "SELECT rank, from_s, to_s, function FROM critical_segments ORDER BY segment"

FAKE_FUNCTION(solve)
FAKE_FUNCTION(pack)

static struct fake_trace trace;

static struct pts_profile *finish(const struct pts_window *window)
{
	fake_trace_end(&trace);
	return open_profile(trace.recording, window);
}

/* Rank 0 holds up 1, which holds up 2. What 1 and 2 did before does not count. */
static void write_chain(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 3), *b = a + 1, *c = a + 2;

	fake_compute(a, 30, solve);
	fake_send(a, 31, 1, 8);
	fake_compute(b, 20, solve);
	fake_recv(b, 32, 0, 8);
	fake_compute(b, 50, pack);
	fake_send(b, 51, 2, 8);
	fake_compute(c, 25, solve);
	fake_recv(c, 53, 1, 8);
	fake_compute(c, 70, pack);
}

static void the_path_moves_to_whoever_was_late(void **state)
{
	write_chain(state);

	PTS_AUTO(profile) struct pts_profile *profile = finish(NULL);

	assert_rows(profile, PATH, "0|solve|30\n1|MPI_Recv|2\n1|pack|18\n2|MPI_Recv|3\n2|pack|17");
	assert_rows(profile, SEGMENTS, "0|0|30|-\n1|30|50|MPI_Recv\n2|50|70|MPI_Recv");
}

static void a_window_has_its_part_of_the_path(void **state)
{
	write_chain(state);

	PTS_AUTO(profile) struct pts_profile *profile = finish(&(struct pts_window){ 0.01, 0.045 });

	assert_rows(profile, SEGMENTS, "0|10|30|-\n1|30|45|MPI_Recv");
	assert_rows(profile, "SELECT sum(seconds) FROM critical_path", "35");
}

static void a_lost_cpu_shows_as_such(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	fake_compute(a, 10, solve);
	fake_preempted(a, 40, "backup");
	fake_compute(a, 50, solve);
	fake_barrier(a, 51);
	fake_compute(b, 20, solve);
	fake_barrier(b, 52);

	PTS_AUTO(profile) struct pts_profile *profile = finish(NULL);

	assert_rows(
		profile,
		"SELECT rank, cause, culprit, sum(seconds) FROM critical_parts GROUP BY 1, 2, 3",
		"0|compute||20\n0|preempted|backup|30\n1|transfer||2");
	assert_rows(profile, "SELECT sum(seconds), sum(held_s) FROM critical_path", "52|30");
}

static void the_root_of_a_reduce_needs_the_last_member(void **state)
{
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 3);

	for (int rank = 0; rank < 3; rank++) {
		fake_compute(&lanes[rank], 20 * rank, solve);
		fake_collective(&lanes[rank], rank ? 20 * rank + 1 : 43, "MPI_Reduce", 0, 8);
	}

	PTS_AUTO(profile) struct pts_profile *profile = finish(NULL);

	assert_rows(profile, PATH, "0|MPI_Reduce|3\n2|solve|40");
}

static void calls_that_wait_for_each_other_end_the_walk(void **state)
{
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 2);

	for (int rank = 0; rank < 2; rank++) {
		fake_recv(&lanes[rank], 10, !rank, 8);
		fake_send(&lanes[rank], 11, !rank, 8);
		fake_compute(&lanes[rank], 20 + rank, solve);
	}

	PTS_AUTO(profile) struct pts_profile *profile = finish(NULL);

	assert_rows(profile, "SELECT sum(seconds) FROM critical_path", "21");
}

static void many_moves_are_joined_under_the_rank_that_had_most(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;

	for (int round = 0; round < PTS_MAX_SEGMENTS; round++) {
		double start = round / 10.0;

		fake_compute(a, start + 0.02, solve);
		fake_send(a, start + 0.02, 1, 8);
		fake_recv(a, start + 0.1, 1, 8);
		fake_recv(b, start + 0.02, 0, 8);
		fake_compute(b, start + 0.1, solve);
		fake_send(b, start + 0.1, 0, 8);
		a->now = b->now = (round + 1) / 10.0;
	}

	PTS_AUTO(profile) struct pts_profile *profile = finish(NULL);

	assert_rows(profile, PATH, "0|solve|80\n1|solve|320");
	assert_rows(profile,
		    "SELECT count(*) <= 4000, sum(stays), sum(to_s - from_s), min(rank) FILTER"
		    " (WHERE stays > 1) FROM critical_segments",
		    "1|8000|400|1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(the_path_moves_to_whoever_was_late),
		FAKE_TEST(a_window_has_its_part_of_the_path),
		FAKE_TEST(a_lost_cpu_shows_as_such),
		FAKE_TEST(the_root_of_a_reduce_needs_the_last_member),
		FAKE_TEST(calls_that_wait_for_each_other_end_the_walk),
		FAKE_TEST(many_moves_are_joined_under_the_rank_that_had_most),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
