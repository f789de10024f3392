/* Hand-worked traces for the critical path. Times are in ms. */
#include "analysis/critical_segments.h"
#include "analysis/waits.h"
#include "fake_trace.h"
#include "merge/build.h"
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

static void a_call_that_never_returned_leads_to_the_last_rank_at_work(void **state)
{
	struct fake_lane *a = fake_trace_begin(&trace, *state, 2), *b = a + 1;
	const struct pts_event_row hung = { .flags = PTS_EVENT_UNFINISHED };

	fake_compute(a, 10, pack);
	fake_call(a, 50, "MPI_Recv", &hung, 1);
	fake_compute(b, 40, solve);
	FAKE_ROW(*state, THREAD, thread, 1, FAKE_MS(50), FAKE_TID(1), PTS_THREAD_ENDED);
	FAKE_ROW(*state, THREAD, thread, 2, FAKE_MS(40), FAKE_TID(2), PTS_THREAD_ENDED);
	fake_end(*state, FAKE_MS(50));

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, "SELECT rank, function, cause, seconds FROM critical_parts ORDER BY 1",
		    "0|MPI_Recv|unknown|10\n1|solve|compute|40");
	assert_rows(profile, "SELECT kind, seconds FROM wait_sites", "unknown|40");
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

/* The rows that sql gives of the path, when a slice holds only so many calls. */
static const char *rows_in_slices(const struct pts_profile *profile, int64_t calls, const char *sql)
{
	const struct pts_examiner *examiner = &pts_critical_path_examiner;
	struct pts_model *model = pts_profile_model(profile);
	struct pts_namer *namer = pts_namer_create(model);
	const struct pts_examination examination = { model,
						     namer,
						     pts_stacks_create(namer),
						     pts_profile_db(profile),
						     { 0, PTS_TIME_LIMIT },
						     calls };
	struct pts_db db = { 0 };
	struct pts_err err;
	void *path;

	assert_int_equal(sqlite3_open(":memory:", &db.handle), SQLITE_OK);
	pts_build_begin(&db, model);
	if (examiner->open(&examination, &path, &err) ||
	    pts_examine(&examination, examiner->take, path, &err) ||
	    examiner->write(path, &db, &err))
		fail_msg("%s", err.text);
	const char *rows = rows_in(db.handle, sql);

	examiner->free(path);
	pts_db_release(&db);
	sqlite3_close(db.handle);
	pts_stacks_free(examination.stacks);
	pts_namer_free(namer);
	return rows;
}

/* In each round another rank is 8 ms late for the barrier, which then takes 2 ms. */
static void the_path_is_the_same_across_slices(void **state)
{
	struct fake_lane *lanes = fake_trace_begin(&trace, *state, 3);

	for (int round = 0; round < 90; round++)
		for (int rank = 0; rank < 3; rank++) {
			bool is_late = rank == round % 3;

			fake_compute(&lanes[rank], 12 * round + (is_late ? 10 : 2), solve);
			fake_barrier(&lanes[rank], 12 * round + 12);
		}

	PTS_AUTO(profile) struct pts_profile *profile = finish(NULL);

	for (int calls = 2; calls < 200; calls = 2 * calls + 1)
		assert_string_equal(
			rows_in_slices(profile, calls,
				       "SELECT rank, seconds FROM critical_path WHERE function = "
				       "'solve' UNION ALL"
				       " SELECT NULL, sum(seconds) FROM critical_path ORDER BY 1"),
			"-|1080\n0|300\n1|300\n2|300");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(the_path_moves_to_whoever_was_late),
		FAKE_TEST(a_window_has_its_part_of_the_path),
		FAKE_TEST(a_lost_cpu_shows_as_such),
		FAKE_TEST(the_root_of_a_reduce_needs_the_last_member),
		FAKE_TEST(calls_that_wait_for_each_other_end_the_walk),
		FAKE_TEST(the_path_is_the_same_across_slices),
		FAKE_TEST(a_call_that_never_returned_leads_to_the_last_rank_at_work),
		FAKE_TEST(many_moves_are_joined_under_the_rank_that_had_most),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
