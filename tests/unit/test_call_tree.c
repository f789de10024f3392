/* The call tree of hand-written tables. Seconds read as ms, and so do bytes as thousands. */
#include "analysis/call_tree.h"
#include "merge/build.h"
#include "merge/reducers.h"
#include "profile_checks.h"

/*
 * Rank 1 computes longest in force, and rank 2 never gets to dump. halo's MPI_Send is reached two
 * ways: on rank 0 by 3 to 1, while rank 1 has no samples in it. No sample fell in MPI_Allreduce, or
 * in tiny.
 */
static const char job[] =
	"INSERT INTO ranks (rank, samples) VALUES (0, 100), (1, 100), (2, 100);"
	"INSERT INTO mpi_calls (rank, function) VALUES (0, 'MPI_Send'), (0, 'MPI_Allreduce'),"
	" (0, 'MPI_Barrier'), (0, 'MPI_Sendrecv'), (0, 'MPI_Recv');"
	"INSERT INTO stacks (rank, stack, self_s, samples) SELECT column1,"
	" '_start;__libc_start_main;main;run;' || column2, column3 / 1e3, column3 FROM (VALUES"
	" (0, 'step;force', 20), (1, 'step;force', 60), (1, 'step;force;force', 10),"
	" (2, 'step;force', 30), (0, 'dump', 9), (1, 'dump', 3),"
	" (0, 'step;halo;MPI_Send', 30), (0, 'dump;halo;MPI_Send', 10));"
	"INSERT INTO mpi_sites (rank, function, site, caller, time_s, bytes) VALUES"
	" (0, 'MPI_Send', 'halo (a.c:1)', 'halo', 0.048, 8),"
	" (1, 'MPI_Send', 'halo (a.c:1)', 'halo', 0.004, 4),"
	" (2, 'MPI_Allreduce', 'step (a.c:2)', 'step', 0.003, 3),"
	" (2, 'MPI_Barrier', 'tiny (a.c:3)', 'tiny', 0.006, 0),"
	" (2, 'MPI_Finalize', 'main (a.c:4)', 'main', 5, 0);"
	"INSERT INTO rank_waits (rank) VALUES (0);"
	"INSERT INTO wait_sites VALUES (0, 'MPI_Send', 'halo (a.c:1)', 'late-receiver', 0.036),"
	" (0, 'MPI_Send', 'halo (a.c:1)', 'unknown', 0.003)";

static sqlite3 *open_job(const char *change)
{
	struct pts_db db = { 0 };
	struct pts_err err;

	assert_int_equal(sqlite3_open(":memory:", &db.handle), SQLITE_OK);
	pts_build_begin(&db, &(struct pts_model){ 0 });
	pts_db_script(&db, job);
	pts_db_script(&db, change);
	assert_int_equal(pts_build_commit(&db, &err), 0);
	assert_int_equal(pts_imbalance_table_add(db.handle, &err), 0);
	return db.handle;
}

static void computation_is_spread_over_all_ranks(void **state)
{
	PTS_AUTO(connection) sqlite3 *db = open_job("");

	(void)state;
	assert_string_equal(rows_in(db,
				    "SELECT stack, compute_max_s, compute_max_rank, compute_mean_s,"
				    " compute_min_s, compute_min_rank, worst FROM imbalance WHERE "
				    "compute_max_s"),
			    "|73|1|44|29|0|1\n"
			    "main|73|1|44|29|0|1\n"
			    "main;run|73|1|44|29|0|1\n"
			    "main;run;step|70|1|40|20|0|1\n"
			    "main;run;step;force|70|1|40|20|0|1\n"
			    "main;run;dump|9|0|4|0|2|0");
}

static void a_site_is_shared_among_its_paths_by_their_samples(void **state)
{
	PTS_AUTO(connection) sqlite3 *db = open_job("");

	(void)state;
	assert_string_equal(rows_in(db, "SELECT stack, communication_max_s, communication_mean_s,"
					" wait_max_s, h_max_bytes, h_mean_bytes FROM imbalance "
					"WHERE function GLOB 'MPI_*' ORDER BY 1"),
			    "[not sampled];tiny;MPI_Barrier|6|2|0|0|0\n"
			    "main;run;dump;halo;MPI_Send|3|1.33333333|9|2000|1000\n"
			    "main;run;step;MPI_Allreduce|3|1|0|3000|1000\n"
			    "main;run;step;halo;MPI_Send|9|4|27|6000|3000");
}

/* Rank 0 sends 8 bytes by MPI_Send and 10 by MPI_Sendrecv, and gets 30 by that and 5 by MPI_Recv.
 */
static void h_is_the_larger_of_bytes_in_and_out(void **state)
{
	PTS_AUTO(connection)
	sqlite3 *db = open_job(
		"INSERT INTO pairs VALUES (0, 1, 2, 18);"
		"INSERT INTO mpi_sites (rank, function, site, caller, time_s, bytes) VALUES"
		" (0, 'MPI_Sendrecv', 'run (a.c:5)', 'run', 0, 40),"
		" (0, 'MPI_Recv', 'run (a.c:6)', 'run', 0, 5)");

	(void)state;
	assert_string_equal(rows_in(db, "SELECT function, h_max_bytes FROM imbalance"
					" WHERE function IN ('run', 'MPI_Sendrecv')"),
			    "run|35000\nMPI_Sendrecv|30000");
}

static void untraced_waiting_is_null_and_untimed_calls_go_by_samples(void **state)
{
	PTS_AUTO(connection)
	sqlite3 *db = open_job("DELETE FROM rank_waits; DELETE FROM wait_sites;"
			       "UPDATE mpi_sites SET time_s = NULL");

	(void)state;
	assert_string_equal(rows_in(db, "SELECT communication_max_s, wait_max_s, wait_max_rank"
					" FROM imbalance WHERE parent IS NULL"),
			    "40|-|-");
}

static void a_semicolon_in_a_name_does_not_part_it(void **state)
{
	PTS_AUTO(connection)
	sqlite3 *db = open_job(
		"DELETE FROM mpi_sites; DELETE FROM stacks;"
		"INSERT INTO functions (rank, function, object) VALUES (0, 'f<[[u8; 2]; 3]>', '');"
		"INSERT INTO stacks (rank, stack, self_s) VALUES (0, 'main;f<[[u8; 2]; 3]>', 1),"
		" (0, 'main;f<[[u8; 2]; 3]>;g', 1), (0, 'main;f<[[u8; 2]; 3]>;h', 1)");

	(void)state;
	assert_string_equal(rows_in(db, "SELECT function, depth FROM imbalance WHERE depth > 1"
					" ORDER BY 1"),
			    "f<[[u8; 2]; 3]>|2\ng|3\nh|3");
}

static void ranks_that_are_slow_in_turn_are_found_under_an_even_caller(void **state)
{
	PTS_AUTO(connection)
	sqlite3 *db = open_job(
		"DELETE FROM mpi_sites; DELETE FROM stacks;"
		"INSERT INTO stacks (rank, stack, self_s) VALUES (0, 'main;a;x', 2),"
		" (1, 'main;a;y', 1), (1, 'main;a;z', 1), (2, 'main;a;y', 1), (2, 'main;a;z', 1),"
		" (0, 'main;b', 9), (1, 'main;b', 9), (2, 'main;b', 9)");

	(void)state;
	assert_string_equal(rows_in(db, "SELECT function FROM imbalance WHERE worst"),
			    "[all]\nmain\na\nx");
}

/* Rank 0 has 4 samples of 5 ms in few, against a mean of 2. */
static void chance_in_sampling_is_no_imbalance(void **state)
{
	PTS_AUTO(connection)
	sqlite3 *db = open_job(
		"DELETE FROM mpi_sites; DELETE FROM stacks;"
		"INSERT INTO stacks (rank, stack, self_s, samples) SELECT column1, column2,"
		" column3 / 200.0, column3 FROM (VALUES (0, 'few', 4), (1, 'few', 1),"
		" (2, 'few', 1), (0, 'many', 9), (1, 'many', 9), (2, 'many', 9))");

	(void)state;
	assert_string_equal(rows_in(db, "SELECT function FROM imbalance WHERE worst"),
			    "[all]\nmany");
}

static void assert_outline(const struct pts_call_tree *tree, size_t limit, const char *expected)
{
	struct pts_outline_row rows[32];
	size_t count = pts_call_tree_outline(tree, 1U << PTS_COST_COMPUTE, limit, rows), used = 0;
	char text[256] = "";

	for (size_t i = 0; i < count; i++)
		used += (size_t)snprintf(text + used, sizeof(text) - used, "%d %s-%s,",
					 rows[i].depth, tree->nodes.items[rows[i].first].function,
					 tree->nodes.items[rows[i].node].function);
	assert_string_equal(text, expected);
}

static void the_outline_folds_chains_and_sheds_the_least(void **state)
{
	__attribute__((cleanup(pts_call_tree_release))) struct pts_call_tree tree = { 0 };
	PTS_AUTO(connection) sqlite3 *db = open_job("");
	struct pts_err err;

	(void)state;
	assert_int_equal(pts_call_tree_build(db, NULL, 0, &tree, &err), 0);
	assert_outline(&tree, 20, "0 [all]-run,1 step-force,1 dump-dump,");
	assert_outline(&tree, 2, "0 [all]-force,");
}

static void chosen_ranks_narrow_the_figures(void **state)
{
	__attribute__((cleanup(pts_call_tree_release))) struct pts_call_tree tree = { 0 };
	PTS_AUTO(connection) sqlite3 *db = open_job("");
	struct pts_err err;

	(void)state;
	assert_int_equal(pts_call_tree_build(db, (const int64_t[]){ 0, 2 }, 2, &tree, &err), 0);
	const struct pts_cost_spread *compute = &tree.nodes.items->costs[PTS_COST_COMPUTE];

	assert_true(compute->max == 0.030 && compute->max_rank == 2 && compute->min_rank == 0);
	assert_true(tree.unresolved_s == 0.0015);
}

static void the_table_is_bounded(void **state)
{
	PTS_AUTO(connection)
	sqlite3 *db =
		open_job("WITH n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999)"
			 " INSERT INTO stacks (rank, stack, self_s) SELECT 0, 'f' || i || "
			 "';a;b;c', 1 FROM n");

	(void)state;
	assert_string_equal(
		rows_in(db, "WITH t AS MATERIALIZED (SELECT * FROM imbalance)"
			    " SELECT count(*) BETWEEN 1000 AND 2000, sum(parent IS NULL) FROM t"),
		"1|1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(computation_is_spread_over_all_ranks),
		cmocka_unit_test(a_site_is_shared_among_its_paths_by_their_samples),
		cmocka_unit_test(h_is_the_larger_of_bytes_in_and_out),
		cmocka_unit_test(untraced_waiting_is_null_and_untimed_calls_go_by_samples),
		cmocka_unit_test(a_semicolon_in_a_name_does_not_part_it),
		cmocka_unit_test(ranks_that_are_slow_in_turn_are_found_under_an_even_caller),
		cmocka_unit_test(chance_in_sampling_is_no_imbalance),
		cmocka_unit_test(the_outline_folds_chains_and_sheds_the_least),
		cmocka_unit_test(chosen_ranks_narrow_the_figures),
		cmocka_unit_test(the_table_is_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
