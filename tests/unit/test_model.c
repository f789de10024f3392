#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "fake_recording.h"
#include "merge/model.h"

static struct pts_model *load(const struct fake_recording *recording)
{
	struct pts_model *model = NULL;
	struct pts_err err;

	if (pts_model_load(recording->dir, &model, &err))
		fail_msg("%s", err.text);
	return model;
}

static bool has_note(const struct pts_model *model, const char *words)
{
	PTS_TABLE_EACH(char, note, &model->notes)
		if (strstr(pts_table_key(note), words))
			return true;
	return false;
}

static void worlds_are_numbered_by_start_and_launchers_left_out(void **state)
{
	struct fake_recording *recording = *state;

	fake_begin(recording);
	fake_process(recording, 1, 0, 0);
	fake_rank(recording, 2, 5, 0, 1, FAKE_MS(50), FAKE_MS(60));
	fake_rank(recording, 3, 9, 1, 2, FAKE_MS(11), FAKE_MS(20));
	fake_rank(recording, 4, 9, 0, 2, FAKE_MS(10), FAKE_MS(21));
	fake_end(recording, FAKE_MS(70));

	PTS_AUTO(model) struct pts_model *model = load(recording);

	assert_string_equal(model->command, "solver -n 'a b'");
	assert_true(model->complete);
	assert_int_equal(pts_table_count(&model->notes), 0);
	assert_int_equal(model->elapsed_ns, FAKE_MS(70));
	assert_int_equal(model->ranks.count, 3);
	assert_int_equal(pts_model_rank(model, 0)->main_tid, FAKE_TID(4));
	assert_int_equal(pts_model_rank(model, 1)->start_ns, FAKE_MS(11));
	assert_int_equal(pts_model_rank(model, 1)->end_ns, FAKE_MS(20));
	assert_int_equal(pts_model_rank(model, 2)->world, 1);
	assert_int_equal(pts_model_rank(model, 2)->world_base, 2);
	assert_null(pts_model_rank(model, 3));
}

static void a_remote_node_is_aligned_by_its_wall_clock(void **state)
{
	struct fake_recording *recording = *state;

	fake_job(recording, "auto");
	fake_node(recording, "beta", "ebpf", true);
	fake_rank(recording, 1, 1, 0, 1, FAKE_MS(10), FAKE_MS(20));
	fake_end(recording, FAKE_MS(30));

	PTS_AUTO(model) struct pts_model *model = load(recording);

	assert_int_equal(pts_model_rank(model, 0)->start_ns, FAKE_MS(10));
}

static void threads_are_numbered_by_start_after_the_main_one(void **state)
{
	struct fake_recording *recording = *state;

	fake_begin(recording);
	fake_rank(recording, 1, 1, 0, 1, FAKE_MS(10), FAKE_MS(20));
	FAKE_ROW(recording, THREAD, thread, 1, .time = FAKE_MS(7), .tid = 11);
	FAKE_ROW(recording, THREAD, thread, 1, .time = FAKE_MS(5), .tid = 12);
	fake_end(recording, FAKE_MS(30));

	PTS_AUTO(model) struct pts_model *model = load(recording);
	const struct pts_rank *rank = pts_model_rank(model, 0);

	assert_int_equal(pts_rank_thread(rank, FAKE_TID(1)), 0);
	assert_int_equal(pts_rank_thread(rank, 12), 1);
	assert_int_equal(pts_rank_thread(rank, 11), 2);
	assert_int_equal(pts_rank_thread(rank, 13), -1);
}

static void missing_and_unfinished_ranks_are_named(void **state)
{
	struct fake_recording *recording = *state;

	fake_begin(recording);
	fake_rank(recording, 1, 1, 1, 50000000, FAKE_MS(10), FAKE_NEVER);
	FAKE_ROW(recording, THREAD, thread, 1, .time = FAKE_MS(15), .tid = FAKE_TID(1),
		 .change = PTS_THREAD_ENDED);
	fake_rank(recording, 2, 1, 2, 50000000, FAKE_MS(10), FAKE_NEVER);
	fake_process(recording, 3, 0, 0);
	fake_site(recording, 3, 1, "MPI_Init");
	fake_tick(recording, FAKE_MS(30), false);

	PTS_AUTO(model) struct pts_model *model = load(recording);

	assert_false(model->complete);
	assert_false(model->has_exit_status);
	assert_int_equal(pts_model_rank(model, 1)->end_ns, FAKE_MS(15));
	assert_int_equal(pts_model_rank(model, 2)->end_ns, FAKE_MS(30));
	assert_true(has_note(model, "Ranks 0, 3-49999999 left no record"));
	assert_true(has_note(model, "Ranks 1-2 did not reach MPI_Finalize"));
	assert_true(has_note(model, "entered MPI_Init and never returned"));
	assert_true(has_note(model, "node-alpha.ptlog has no end marker"));
	assert_true(has_note(model, "job.ptlog has no end"));
}

static void assert_refused(const char *dir, const char *cause)
{
	struct pts_model *model = NULL;
	struct pts_err err;

	assert_true(pts_model_load(dir, &model, &err) < 0);
	assert_non_null(strstr(err.text, cause));
	assert_non_null(strstr(err.text, "; "));
}

static void a_bad_folder_gets_its_cause_and_cure(void **state)
{
	struct fake_recording *recording = *state;

	assert_refused(fake_path(recording, "absent"), "does not exist");
	assert_refused(recording->dir, "it has no job.ptlog");
	fake_job(recording, "auto");
	assert_refused(fake_path(recording, PTS_JOB_LOG), "is a file");
	assert_int_equal(truncate(fake_path(recording, PTS_JOB_LOG), 10), 0);
	assert_refused(recording->dir, "empty or damaged");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(worlds_are_numbered_by_start_and_launchers_left_out),
		FAKE_TEST(a_remote_node_is_aligned_by_its_wall_clock),
		FAKE_TEST(threads_are_numbered_by_start_after_the_main_one),
		FAKE_TEST(missing_and_unfinished_ranks_are_named),
		FAKE_TEST(a_bad_folder_gets_its_cause_and_cure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
