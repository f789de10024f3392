/* diff and scale, on profiles small enough to work out by hand. */
#include <math.h>

#include "analysis/difference.h"
#include "analysis/scaling.h"
#include "merge/build.h"
#include "profile_checks.h"

#define assert_near(value, expected) assert_true(fabs((value) - (expected)) < 1e-9)

/* Ranks that all compute for the whole run, with a sample every 10 ms; then sql. */
static struct pts_digest digest_of(int ranks, double seconds, const char *sql)
{
	char *script = sqlite3_mprintf(
		"INSERT INTO run (sampler, complete, rate_hz) VALUES ('perf', 1, 100);"
		"WITH RECURSIVE n (i) AS (SELECT 0 UNION SELECT i + 1 FROM n WHERE i + 1 < %d)"
		"INSERT INTO ranks (rank, wall_s, compute_s, traced_fraction) SELECT i, %f, %f, 1 "
		"FROM n;"
		"CREATE VIEW f AS SELECT 1 AS rank, 1 AS name, 1 AS seconds;"
		"CREATE TRIGGER add_f INSTEAD OF INSERT ON f BEGIN INSERT INTO functions"
		" SELECT rank, new.name, 'a.out', new.seconds, 0, 0, NULL FROM ranks"
		" WHERE rank = coalesce(new.rank, rank); END;"
		"CREATE VIEW s AS SELECT 1 AS function, 1 AS line, 1 AS calls, 1 AS seconds;"
		"CREATE TRIGGER add_s INSTEAD OF INSERT ON s BEGIN INSERT INTO mpi_sites"
		" VALUES (0, new.function, 'main:' || new.line, new.calls, 8 * new.calls, "
		"new.seconds,"
		" 'main', 'a.c', new.line); END; %s",
		ranks, seconds, seconds, sql);
	struct pts_digest digest = { 0 };
	struct pts_err err;
	struct pts_db db = { 0 };

	assert_int_equal(sqlite3_open(":memory:", &db.handle), SQLITE_OK);
	pts_build_begin(&db, &(struct pts_model){ 0 });
	pts_db_script(&db, script);
	if (pts_build_commit(&db, &err) || pts_digest_read(db.handle, "run", &digest, &err))
		fail_msg("%s", err.text);
	sqlite3_free(script);
	sqlite3_close(db.handle);
	return digest;
}

/* Rows of rank, or NULL for all, name and seconds; and of function, line, calls and seconds. */
#define FUNCTIONS "; INSERT INTO f VALUES "
#define SITES "; INSERT INTO s VALUES "

/* What a test has made, for its teardown. */
static struct pts_digest runs[4];
static struct pts_scaling scaling;
static struct pts_changes changes;

static int release(void **state)
{
	(void)state;
	for (size_t i = 0; i < PTS_COUNT(runs); i++)
		pts_digest_release(&runs[i]);
	pts_scaling_release(&scaling);
	free(changes.list.items);
	changes = (struct pts_changes){ 0 };
	return 0;
}

static const struct pts_size *scale(size_t count, enum pts_scaling_kind kind)
{
	struct pts_err err;

	assert_int_equal(pts_scaling_find(runs, count, kind, &scaling, &err), 0);
	return &scaling.sizes.items[scaling.sizes.count - 1];
}

static const struct pts_change *diff(size_t expected)
{
	struct pts_err err;

	assert_int_equal(pts_changes_find(&runs[0], &runs[1], &changes, &err), 0);
	assert_int_equal(changes.list.count, expected);
	return changes.list.items;
}

static void a_tenth_of_serial_work_comes_back(void **state)
{
	(void)state;
	runs[0] = digest_of(4, 3.25,
			    FUNCTIONS "(0, 'read', 1), (NULL, 'solve', 2.25)" SITES
				      "('MPI_Bcast', 5, 1, 2)");
	runs[1] = digest_of(1, 10, FUNCTIONS "(0, 'read', 1), (0, 'solve', 9)");

	const struct pts_size *four = scale(2, PTS_SCALING_UNTOLD);
	const struct pts_loss *losses = scaling.losses.items;

	assert_int_equal(scaling.kind, PTS_SCALING_STRONG);
	assert_near(four->speedup, 10 / 3.25);
	assert_near(four->efficiency, 2.5 / 3.25);
	assert_near(four->serial_fraction, 0.1);
	assert_true(isnan(scaling.sizes.items[0].serial_fraction));
	assert_string_equal(losses[0].item->function, "read");
	assert_near(losses[0].lost_s, 0.75);
	assert_false(losses[0].is_within_error);
	assert_string_equal(losses[1].item->function, "MPI_Bcast");
	assert_near(losses[1].lost_s, 0.5);
	assert_near(losses[2].lost_s, 0);
	assert_true(losses[2].is_within_error);
}

static void growing_work_is_weak_and_repeats_count_by_their_median(void **state)
{
	(void)state;
	runs[0] = digest_of(2, 4, FUNCTIONS "(NULL, 'solve', 4)");
	runs[1] = digest_of(8, 50, FUNCTIONS "(NULL, 'solve', 50)");
	runs[2] = digest_of(8, 4.5, "");
	runs[3] = digest_of(8, 5, FUNCTIONS "(NULL, 'solve', 5)");

	const struct pts_size *eight = scale(4, PTS_SCALING_UNTOLD);

	assert_int_equal(scaling.kind, PTS_SCALING_WEAK);
	assert_int_equal(eight->runs, 3);
	assert_near(eight->longest_s - eight->shortest_s, 45.5);
	assert_near(eight->efficiency, 0.8);
	assert_near(eight->speedup, 3.2);
	assert_near(eight->serial_fraction, 0.8 / 3);
	assert_near(scaling.losses.items[0].lost_s, 1);
}

static void work_off_the_cpu_tells_strong_from_weak_too(void **state)
{
	(void)state;
	runs[0] = digest_of(1, 8, "UPDATE ranks SET compute_s = 0.01, off_cpu_s = 7.99");
	runs[1] = digest_of(4, 2, "UPDATE ranks SET compute_s = 0.01, off_cpu_s = 1.99");
	assert_near(scale(2, PTS_SCALING_UNTOLD)->speedup, 4);
	assert_int_equal(scaling.kind, PTS_SCALING_STRONG);
}

static void a_change_within_two_deviations_is_marked(void **state)
{
	(void)state;
	runs[0] = digest_of(1, 9,
			    FUNCTIONS "(0, 'same', 1.9), (0, 'slower', 1.5), (0, 'gone', 0.02)");
	runs[1] = digest_of(1, 9, FUNCTIONS "(0, 'same', 2.1), (0, 'slower', 2.5)");

	/* 400 samples of 10 ms in the two runs vary by 20. */
	const struct pts_change *list = diff(3);

	assert_string_equal(list[0].after.function, "slower");
	assert_near(list[0].mean.seconds, 1);
	assert_near(list[0].mean.error, 0.4);
	assert_false(list[0].mean.is_within_error);
	assert_true(list[1].mean.is_within_error);
	assert_null(list[2].after.function);
	assert_near(list[2].mean.seconds, -0.02);
	assert_true(list[2].mean.is_within_error);
}

static void work_that_moved_shows_on_the_slowest_rank(void **state)
{
	(void)state;
	runs[0] = digest_of(2, 9, FUNCTIONS "(0, 'force', 8), (NULL, 'other', 1)");
	runs[1] = digest_of(2, 6, FUNCTIONS "(NULL, 'force', 4), (NULL, 'other', 2)");

	const struct pts_change *first = diff(2);

	assert_near(first->mean.seconds, 0);
	assert_near(first->most.seconds, -4);
}

static void sites_pair_up_around_a_new_call_that_took_an_old_line(void **state)
{
	(void)state;
	runs[0] = digest_of(1, 9, SITES "('MPI_Send', 9, 5, 1), ('MPI_Send', 10, 7, 1)");
	runs[1] = digest_of(
		1, 9,
		SITES "('MPI_Send', 9, 1, 3), ('MPI_Send', 10, 5, 3), ('MPI_Send', 11, 7, 2)");

	const struct pts_change *list = diff(3);

	assert_null(list[0].before.site);
	assert_string_equal(list[1].before.site, "main:9");
	assert_string_equal(list[1].after.site, "main:10");
	assert_string_equal(list[2].before.site, "main:10");
	assert_string_equal(list[2].after.site, "main:11");
}

static void traced_calls_are_exact_but_polls_are_sampled(void **state)
{
	(void)state;
	runs[0] = digest_of(1, 9, SITES "('MPI_Testall', 1, 1, 1.9), ('MPI_Wait', 2, 1, 2)");
	runs[1] = digest_of(1, 9, SITES "('MPI_Testall', 1, 1, 2.1), ('MPI_Wait', 2, 1, 2.1)");

	const struct pts_change *list = diff(2);

	assert_near(list[0].mean.error, 0.4);
	assert_near(list[1].mean.error, 0);
}

static void a_run_without_a_sampler_has_no_times_by_function(void **state)
{
	(void)state;
	runs[0] = digest_of(1, 9, FUNCTIONS "(0, 'solve', 9)");
	runs[1] = digest_of(2, 9, "UPDATE run SET sampler = 'none'");
	assert_true(isnan(diff(1)->mean.seconds));
	scale(2, PTS_SCALING_STRONG);
	assert_int_equal(scaling.losses.count, 0);
}

static void a_traced_run_without_waits_has_waited_0_s(void **state)
{
	(void)state;
	runs[0] = digest_of(1, 9, "INSERT INTO rank_waits (rank, waiting_s) VALUES (0, 0)");
	runs[1] = digest_of(1, 9, "INSERT INTO rank_waits (waiting_s, unknown_s) VALUES (0, 2)");
	assert_true(runs[0].parts[PTS_PART_WAITING] == 0);
	assert_true(isnan(runs[1].parts[PTS_PART_WAITING]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_tenth_of_serial_work_comes_back, release),
		cmocka_unit_test_teardown(a_traced_run_without_waits_has_waited_0_s, release),
		cmocka_unit_test_teardown(growing_work_is_weak_and_repeats_count_by_their_median,
					  release),
		cmocka_unit_test_teardown(work_off_the_cpu_tells_strong_from_weak_too, release),
		cmocka_unit_test_teardown(a_change_within_two_deviations_is_marked, release),
		cmocka_unit_test_teardown(work_that_moved_shows_on_the_slowest_rank, release),
		cmocka_unit_test_teardown(sites_pair_up_around_a_new_call_that_took_an_old_line,
					  release),
		cmocka_unit_test_teardown(traced_calls_are_exact_but_polls_are_sampled, release),
		cmocka_unit_test_teardown(a_run_without_a_sampler_has_no_times_by_function,
					  release),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
